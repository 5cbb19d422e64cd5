import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.shop import Shop
from tests.support import Project

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

IN_CI = bool(os.environ.get("CI"))
REAL_HOME = Path.home()
SHARED = Path(__file__).parents[2] / "shared"
LEAKY = ("GIT_", "XDG_", "DONENESS_", "GITHUB_", "GITLAB_", "CLAUDE", "CODEX", "GEMINI", "ANTHROPIC", "OPENAI")
# Without bytecode, each of the thousands of processes that the tests start would compile its sources again.
UNSET = ("CI", "VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE")


def _absent(reason):
    (pytest.fail if IN_CI else pytest.skip)(reason)


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        for program in mark.args:
            if not shutil.which(program):
                _absent(f"{program} is not installed")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch HOME, with nothing of this machine's settings but its toolchains."""
    scratch = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(LEAKY) or name in UNSET]:
        monkeypatch.delenv(name)
    for name, value in {
        "HOME": scratch,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", REAL_HOME / ".rustup"),
        "GOCACHE": tmp_path_factory.getbasetemp() / "go-cache",
        "GIT_CONFIG_NOSYSTEM": "1",
    }.items():
        monkeypatch.setenv(name, str(value))
    (scratch / ".gitconfig").write_text("[user]\nname = worker\nemail = worker@example.invalid\n")
    return scratch


@pytest.fixture
def project(tmp_path):
    """An empty git repository on the branch main."""
    return Project.create(tmp_path / "project")


@pytest.fixture
def shop(tmp_path):
    return Shop.create(tmp_path / "shop")


@pytest.fixture(scope="session")
def shared():
    """The reference material that may lie beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("there is no ../shared folder")
    return SHARED
