"""What differs between releases of git. A test of a later feature is skipped where git lacks it."""

import os
import shutil
import subprocess

import pytest

from doneness.errors import InputError
from doneness.evals.frozen import bundle_from
from doneness.repo.git import require_git, run_git
from doneness.repo.repository import find_repository, project_at, require_settled
from tests.repo.support import run_in, synced
from tests.support import Project


def since(*version):
    try:
        require_git(version)
    except InputError as error:
        pytest.skip(str(error))


def prefer(home, text):
    with (home / ".gitconfig").open("a") as config:
        config.write(text)


@pytest.mark.parametrize("folder", ["project", "plain"])
def test_an_old_git_is_refused_by_its_version(project, tmp_path, monkeypatch, folder):
    # As git 2.30 does, it prints an option of rev-parse that it does not know.
    old = f"""
        #!/bin/sh
        case "$*" in
        *" version") echo "git version 2.30.2"; exit;;
        *--path-format=*) echo --path-format=absolute;;
        esac
        exec {shutil.which("git")} "$@"
        """
    Project(tmp_path).write({"bin/git": old, "plain/a": ""})
    (tmp_path / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    with pytest.raises(InputError, match=r"2\.30\.2 is too old for doneness; install git 2\.31 or later"):
        project_at(tmp_path / folder)


def test_the_users_liking_for_numbers_and_colours_is_not_in_what_we_parse(project, home):
    project.commit({"a": "one word"})
    prefer(home, "[grep]\nlineNumber = true\ncolumn = true\n[color]\ngrep = always\n")
    assert find_repository(project.root).git("grep", "-o", "-h", "word", "HEAD") == "word"


def test_a_hook_that_is_defined_in_the_settings_is_not_fired(project, home, tmp_path):
    since(2, 55)
    project.commit({"a": "1"})
    project.write({"a": "2"})
    prefer(home, f'[hook "mine"]\nevent = post-index-change\ncommand = touch {tmp_path}/fired #\n')
    with synced(project):
        assert not (tmp_path / "fired").exists()
    project.git("add", "a")
    assert (tmp_path / "fired").exists()


@pytest.mark.parametrize("operation", ["cherry-pick", "revert"])
def test_refs_in_tables_reach_the_workspace_and_show_an_unfinished_operation(home, tmp_path, operation):
    since(2, 47)
    prefer(home, "[init]\ndefaultRefFormat = reftable\n")
    project = Project.create(tmp_path / "tables")
    first, _, last = (project.commit({"a": text}) for text in "123")
    project.git("tag", "v1", first)
    with synced(project) as (ws, _):
        assert run_in(ws, "git rev-parse v1 HEAD; git branch --show-current").split() == [first, last, "main"]
    with pytest.raises(subprocess.CalledProcessError):
        project.git(operation, "HEAD~1")
    with pytest.raises(InputError, match=f"git {operation} --abort"):
        require_settled(find_repository(project.root))


def test_the_repositories_that_we_make_can_be_read_by_any_git(project, home, tmp_path):
    since(2, 47)
    project.commit({"a": "1"})
    prefer(home, "[init]\ndefaultRefFormat = reftable\ndefaultObjectFormat = sha256\n")
    run_git(("init", "-q", "made"), tmp_path)
    assert "extensions" not in (tmp_path / "made/.git/config").read_text()
    assert bundle_from(project.root, "HEAD")[0].is_file()
