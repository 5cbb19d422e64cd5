import pytest

from doneness.files.atomic import replace_file


def test_a_replaced_file_keeps_its_permissions_and_a_new_one_gets_those_given(tmp_path):
    path = tmp_path / "new" / "file"
    replace_file(path, b"one", mode=0o600)
    replace_file(path, b"two")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"two", 0o600)


def test_a_link_is_replaced_and_its_target_is_left(tmp_path):
    (target := tmp_path / "target").write_bytes(b"kept")
    (link := tmp_path / "link").symlink_to(target)
    replace_file(link, b"new")
    assert (target.read_bytes(), link.read_bytes(), link.is_symlink()) == (b"kept", b"new", False)


def test_a_failed_write_leaves_no_draft(tmp_path):
    (folder := tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        replace_file(folder, b"new")
    assert list(tmp_path.iterdir()) == [folder]
