"""However git is set up, the same work gets the same snapshot, diff and workspace."""

import os
import random
import sys

import pytest

from doneness.errors import InputError
from doneness.ledger.project import project_name
from doneness.repo.base import choose_base
from doneness.repo.history import recent_commits
from doneness.repo.repository import find_repository
from doneness.repo.snapshot import take_snapshot
from doneness.repo.surroundings import other_worktrees
from doneness.repo.transplant import transplant
from doneness.repo.trees import TreeFiles, diff
from doneness.repo.workspace import open_workspace
from tests.repo.support import contents, run_in, users_state
from tests.shop import Shop, held_by
from tests.support import Project

ODD = ["-rf", ":(glob)*", "a b", 'q"uote', "tab\there", "new\nline", "caf\u00e9", "back\\slash", "HEAD", "[a]", "end "]
PREFERENCES = """
[core]
abbrev = 5
bigFileThreshold = 1
quotePath = true
splitIndex = true
untrackedCache = true
[feature]
manyFiles = true
[index]
skipHash = false # Together with a split index, it makes git itself lose entries.
[color]
ui = always
grep = always
diff = always
status = always
[diff]
external = false
noprefix = true
mnemonicPrefix = true
renames = copies
ignoreSubmodules = all
relative = true
orderFile = /dev/null
[status]
showUntrackedFiles = no
short = true
showStash = true
renames = copies
submoduleSummary = true
[grep]
patternType = perl
lineNumber = true
column = true
[log]
decorate = full
showSignature = true
follow = true
date = relative
[format]
pretty = oneline
[merge]
conflictStyle = diff3
[i18n]
logOutputEncoding = UTF-16
[submodule]
recurse = true
[safe]
bareRepository = explicit
"""


def cloned(*options):
    def clone(origin):
        origin.git("config", "uploadpack.allowFilter", "true")
        origin.git("clone", "-q", *options, origin.root.as_uri(), "../clone")
        return Project(origin.root.with_name("clone"))

    return clone


def configured(*settings, attributes=""):
    def clone(origin):
        origin.write({".git/template/info/attributes": attributes})
        return cloned(f"--template={origin.root}/.git/template", *(f"--config={each}" for each in settings))(origin)

    return clone


def sparse(origin):
    (project := cloned()(origin)).git("sparse-checkout", "set", "--sparse-index", "src")
    return project


def worktree_of_bare(origin):
    cloned("--bare")(origin).git("--git-dir=.", "worktree", "add", "-q", "../linked", "main")
    return Project(origin.root.with_name("linked"))


def borrowing(origin):
    origin.git("clone", "-q", "--shared", ".", "../a:b")
    return Project(origin.root.with_name("a:b"))


SET_UPS = {
    "shallow": cloned("--depth=1"),
    "partial": cloned("--filter=blob:none"),
    "git folder elsewhere": cloned("--separate-git-dir=../elsewhere"),
    "sparse index": sparse,
    "worktree of a bare repository": worktree_of_bare,
    "borrowed objects": borrowing,
    "autocrlf": configured("core.autocrlf=true", "core.safecrlf=true"),
    "no modes, links or case": configured("core.fileMode=false", "core.symlinks=false", "core.ignoreCase=true"),
    "required filter": configured(
        "filter.f.smudge=tr e E", "filter.f.clean=tr E e", "filter.f.required=true", attributes="*.txt filter=f"
    ),
    "preferences": cloned(),
    "sha256": cloned(),
}


@pytest.mark.parametrize("name", SET_UPS)
def test_work_is_seen_and_copied_as_committing_it_would_be(tmp_path, home, monkeypatch, name):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256" if name == "sha256" else "sha1")
    origin = Project.create(tmp_path / "origin")
    origin.commit({"src/edit.txt": "one\n", "src/gone.txt": "gone\n", "src/kept.txt": "kept\n", "far/away": "far"})
    project = SET_UPS[name](origin)
    if name == "preferences":
        with (home / ".gitconfig").open("a") as config:
            config.write(PREFERENCES)
    original = (project.root / "src/edit.txt").read_bytes()
    project.write({"src/edit.txt": original.replace(b"on", b"min"), "src/gone.txt": None, "src/staged": "staged"})
    project.git("add", "src/staged")
    project.write(dict.fromkeys(ODD, "odd"))
    before, repo = users_state(project), find_repository(project.root)

    snapshot = take_snapshot(repo)
    base = choose_base(repo, None, snapshot)
    changes = {change.path: change.new for change in diff(repo, base.tree, snapshot)}
    assert changes == {"src/edit.txt": b"mine\n", "src/gone.txt": None, "src/staged": b"staged"} | dict.fromkeys(
        ODD, b"odd"
    )
    assert [commit.subject for commit in recent_commits(repo, 5)] == ["change"]
    assert transplant(repo, snapshot, snapshot, base.tree, only=changes) == base.tree
    with TreeFiles(repo, snapshot) as files:
        assert files.containing(["odd"], ["src/staged", *ODD]) == ODD
    with open_workspace(repo) as ws:
        ws.sync(base.tree)
        assert (ws.root / "src/edit.txt").read_bytes() == original
        ws.sync(snapshot)
        assert contents(ws.root) == contents(project.root) | {"far/away": b"far"}
        assert run_in(ws, "git rev-parse HEAD; git status > /dev/null") == base.id
    after = users_state(project)
    # With a sparse index, any `git status` stores the trees of what is staged.
    assert {path: after[path] for path in after if path in before or name != "sparse index"} == before
    project.git("-c", "core.safecrlf=false", "add", "-A")
    assert project.git("write-tree") == snapshot


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse or rewrite some of these names")
def test_files_with_any_bytes_for_names_and_contents_come_through(project, repo):
    chance, base = random.Random(1), project.commit({"a": "1"})
    pieces = [
        *(bytes([each]) for each in b"\x01\t\n\r \"'*?:\\#!-1\xff\xc3"),
        b" blob 1",
        b" missing",
        "\u2028".encode(),
    ]
    names = {os.fsdecode(b"".join(chance.choices(pieces, k=chance.randint(1, 4)))) for _ in range(150)}
    files = {f"{chance.choice(['', 'in/'])}{name}": os.fsencode(name) for name in sorted(names)}
    project.write(files)
    snapshot = take_snapshot(repo)
    assert {change.path: change.new for change in diff(repo, base, snapshot)} == files
    with TreeFiles(repo, snapshot) as tree, open_workspace(repo) as ws:
        assert {path: tree.read(path) for path in files} == files
        for name, expected in [(base, {}), (snapshot, files), (base, {})]:
            ws.sync(name)
            assert contents(ws.root) == expected | {"a": b"1"}


def test_a_cheat_is_caught_under_all_those_preferences(tmp_path, home, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    shop = Shop.create(tmp_path / "shop").start(broken=True)
    shop.skip_failing_test()
    with (home / ".gitconfig").open("a") as config:
        config.write(PREFERENCES)
    assert held_by(shop.verify()) == ("fail", ["test-silenced"])


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a folder away")
def test_anothers_repository_is_refused_with_gits_advice_until_it_is_trusted(project):
    os.chown(project.root, 65534, 65534)
    with pytest.raises(InputError, match=r"safe\.directory"):
        find_repository(project.root)
    project.git("config", "--global", "safe.directory", str(project.root))
    project.write({"a": "1"})
    with open_workspace(repo := find_repository(project.root)) as ws:
        ws.sync(take_snapshot(repo))
        assert contents(ws.root) == {"a": b"1"}


def test_a_shallow_clone_says_when_a_branchs_tip_stands_in_for_the_fork(project):
    project.commit({"a": "1"})
    project.git("branch", "other")
    project.commit({"a": "2"})
    repo = find_repository(cloned("--depth=1", "--no-single-branch")(project).root)
    assert "lacks the merge base" in choose_base(repo, "origin/other", take_snapshot(repo)).reason


def test_a_worktree_recorded_by_a_relative_path_is_found(project, repo, tmp_path):
    project.commit()
    project.git("worktree", "add", "-q", "--detach", "../linked")
    project.write({".git/worktrees/linked/gitdir": "../../../../linked/.git\n"})
    assert other_worktrees(repo) == [str(project.root), str(tmp_path / "linked")]


def test_a_project_is_named_by_its_url_and_not_its_push_url(project, repo):
    project.git("config", "remote.origin.pushurl", "ssh://example.invalid/fork")
    project.git("config", "remote.origin.url", "https://example.invalid/shop.git")
    assert project_name(repo.state_dir) == "example.invalid/shop"
