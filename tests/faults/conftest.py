import pytest


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder that the program takes for the system's temporary one."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder
