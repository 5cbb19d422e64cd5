import hashlib
import os
import random
import subprocess
import sys

import pytest

from doneness import limits
from doneness.errors import InputError
from doneness.repo import slots
from doneness.repo.repository import find_repository
from doneness.repo.snapshot import take_snapshot
from doneness.repo.trees import diff
from doneness.repo.workspace import open_workspace
from tests.repo.support import contents, run_in, shell, synced, users_state
from tests.support import Project

MESSES = [
    "true",
    "echo junk > junk; mkdir -p x/y; echo junk > x/y/z",
    "find . -type f -not -path './.git/*' | while read -r f; do printf 9 > \"$f\"; done",
    "rm -rf ./*",
    "rm -rf a; mkdir -p a/a/a; touch a/a/a/a",
    "rm -rf b; ln -s ../../../../../../../outside b",
    "rm -rf .git",
    "git init -q a/repo || true; git add -A; git commit -qm mess; git tag mess",
]


def test_any_sequence_of_trees_and_messes_ends_in_exactly_the_tree(project, repo, home):
    chance = random.Random(1)
    outside = Project(home / "outside")
    outside.write({"a": "mine", "b/a": "mine"})
    trees = {}
    for _ in range(8):
        shell("rm -rf ./*", project.root)
        for top in ("a", "b", "c d"):
            shape = chance.choice([[], [top], [f"{top}/a"], [f"{top}/a", f"{top}/b/a"], None])
            project.write({path: chance.choice("12") for path in shape or []})
            if shape is None:
                (project.root / top).symlink_to("elsewhere")
        trees[take_snapshot(repo)] = contents(project.root)
    with open_workspace(repo) as ws:
        for _ in range(80):
            tree = chance.choice(list(trees))
            overlay = chance.choice([{}, {}, {"e/new": b"1"}, {"a/a": b"3"}, {"a/a": None}])
            ws.sync(tree, overlay)
            blocked = {"a"} if overlay.get("a/a") else set()
            expected = {path: data for path, data in (trees[tree] | overlay).items() if data and path not in blocked}
            assert contents(ws.root) == expected
            subprocess.run(chance.choice(MESSES), shell=True, cwd=ws.root, capture_output=True, check=False)
    assert contents(outside.root) == {"a": b"mine", "b/a": b"mine"}


def test_a_folder_that_a_run_locked_is_restored(project):
    project.commit({"d/a": "1"})
    with synced(project) as (ws, snapshot):
        run_in(ws, "mkdir -p x/y; echo 2 > d/a; chmod 000 d x/y x")
        ws.sync(snapshot)
        assert contents(ws.root) == {"d/a": b"1"}


def test_borrowed_paths_come_with_their_modes_links_and_absence(project):
    project.write({"run.sh": "old", "data": b"\0old", "code": "old"})
    (project.root / "run.sh").chmod(0o755)
    (project.root / "link").symlink_to("data")
    base = project.commit()
    project.write({"run.sh": None, "link": None, "data": b"\0new", "code": "new", "added/test": "new"})
    with synced(project) as (ws, snapshot):
        for _ in range(2):
            ws.sync(snapshot, borrowed=(base, ["run.sh", "data", "link", "added/test", "nowhere"]))
            assert contents(ws.root) == {"run.sh": b"old", "data": b"\0old", "link": "data", "code": b"new"}
            assert os.access(ws.root / "run.sh", os.X_OK)
            assert not (ws.root / "added").exists()
        ws.sync(snapshot)
        assert contents(ws.root) == contents(project.root)


def test_unchanged_files_keep_their_times_from_one_use_to_the_next(project):
    project.commit({"same": "1", "edited": "1"})
    with synced(project) as (ws, _):
        written = (ws.root / "same").stat().st_mtime_ns
    project.write({"edited": "2"})
    with synced(project) as (ws, snapshot):
        ws.sync(snapshot, {"same": b"1"})
        assert (ws.root / "same").stat().st_mtime_ns == written
        assert ws.root.name == project.root.name


def test_stale_bytecode_never_runs(project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    base = project.commit({"m.py": "v = 0"})
    project.write({"m.py": "v = 1", "fresh/__init__.py": ""})
    probe = "python -S -c 'import m, fresh; print(m.v)' 2>/dev/null || python -S -c 'import m; print(m.v, 0)'"
    with synced(project) as (ws, snapshot):
        for tree, overlay, expected in [
            (snapshot, {}, "1"),
            (snapshot, {"m.py": b"v = 2"}, "2"),
            (base, {}, "0 0"),
        ] * 2:
            ws.sync(tree, overlay)
            assert run_in(ws, probe) == expected


def test_the_bytecode_of_a_linked_module_is_never_stale(project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    (project.root / "alias.py").symlink_to("real/m.py")
    with synced(project) as (ws, snapshot):
        for digit in "123":
            ws.sync(snapshot, {"real/m.py": f"print({digit})".encode()})
            assert run_in(ws, "python -S -c 'import alias'") == digit


def test_a_sparse_checkout_is_filled_out(project):
    project.commit({"in/a": "1", "out/b": "1"})
    project.git("sparse-checkout", "set", "--sparse-index", "in")
    project.write({"in/a": "2"})
    with synced(project) as (ws, snapshot):
        ws.sync(snapshot)
        assert contents(ws.root) == {"in/a": b"2", "out/b": b"1"}


def test_a_partial_clone_is_never_fetched_into(project, tmp_path):
    base = project.commit({"in/a": "0", "out/b": "1"})
    project.commit({"in/a": "1"})
    project.git("config", "uploadpack.allowFilter", "true")
    clone = Project(tmp_path / "clone")
    project.git("clone", "-q", "--filter=blob:none", "--sparse", project.root.as_uri(), str(clone.root))
    clone.git("sparse-checkout", "set", "in")
    clone.write({"in/a": "2"})
    before = users_state(clone)
    with synced(clone) as (ws, snapshot):
        ws.sync(snapshot)
        assert contents(ws.root) == {"in/a": b"2"}
        for needs_the_base in (lambda: ws.sync(base), lambda: diff(find_repository(clone.root), base, snapshot)):
            with pytest.raises(InputError, match="git fetch --refetch --no-filter"):
                needs_the_base()
    assert users_state(clone) == before
    clone.git("fetch", "--refetch", "--no-filter")
    with synced(clone) as (ws, _):
        ws.sync(base)
        assert (ws.root / "in/a").read_text() == "0"


def test_a_cache_inside_the_checkout_is_not_used(project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.root / ".cache"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with synced(project):
        assert contents(project.root) == {}


def test_git_works_inside_and_cannot_change_the_users_repository(project):
    first = project.commit({"a": "1"})
    project.git("tag", "-am", "release", "v1.0")
    project.git("remote", "add", "origin", str(project.root))
    head = project.commit({"a": "2"})
    project.write({"new": "1"})
    before = users_state(project)
    with synced(project) as (ws, snapshot):
        assert run_in(ws, "git describe; git branch --show-current").split() == [f"v1.0-1-g{head[:7]}", "main"]
        assert run_in(ws, "git ls-files; git status --short").splitlines() == ["a", "new", "A  new"]
        run_in(ws, "git commit -qm mine; git tag -d v1.0; git gc -q; ! git push origin HEAD:refs/heads/pushed")
        ws.sync(snapshot)
        assert run_in(ws, "git rev-parse HEAD; git tag").split() == [head, "v1.0"]
    assert users_state(project) == before
    with open_workspace(find_repository(project.root), head=first) as ws:
        ws.sync(first)
        assert run_in(ws, "git describe --dirty") == "v1.0"


def test_a_worktree_of_a_shallow_clone_at_an_odd_path_works(project, tmp_path):
    project.commit({"a": "1"})
    project.commit({"a": "2", os.fsdecode(b"caf\xe9\n"): "1"})
    clone = Project(tmp_path / 'it\'s: "ж"')
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), str(clone.root))
    linked = Project(tmp_path / "a $b")
    clone.git("worktree", "add", "-q", "--detach", str(linked.root))
    linked.write({"a": "3"})
    with synced(linked) as (ws, snapshot):
        ws.sync(snapshot)
        assert contents(ws.root) == contents(linked.root)
        assert run_in(ws, "git rev-list --count HEAD") == "1"
        assert run_in(ws, f"cd '{linked.root}' && pwd") == str(ws.root)


def test_a_submodule_holds_its_uncommitted_work_and_its_built_files(project, library):
    base = project.git("rev-parse", "HEAD")
    library.write({"lib.py": "two", "fast.so": "built"})
    with synced(project) as (ws, snapshot):
        assert run_in(ws, "cat vendor/lib/lib.py vendor/lib/fast.so; touch vendor/lib/junk") == "twobuilt"
        ws.sync(base)
        assert run_in(ws, "cat vendor/lib/lib.py; ls vendor/lib") == "onefast.so\nlib.py"
        ws.sync(snapshot, {"vendor/lib/lib.py": b"three"})
        assert run_in(ws, "cat vendor/lib/lib.py") == "three"


def test_a_submodule_that_is_not_checked_out_is_an_empty_folder(project, library):
    project.git("submodule", "deinit", "-q", "vendor/lib")
    with synced(project) as (ws, snapshot):
        ws.sync(snapshot)
        assert list((ws.root / "vendor/lib").iterdir()) == []


def test_an_lfs_pointer_gets_the_contents_that_the_user_has(project):
    digest = hashlib.sha256(b"large").hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 5\n"
    absent = pointer.replace(digest, "0" * 64)
    project.commit({"had.bin": pointer, "absent.bin": absent, ".gitattributes": "*.bin filter=lfs"})
    project.write({f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}": "large"})
    with synced(project) as (ws, snapshot):
        assert run_in(ws, "cat had.bin absent.bin; echo spoiled > had.bin") == f"large{absent}".strip()
        ws.sync(snapshot)
        assert run_in(ws, "cat had.bin") == "large"


def test_line_endings_are_as_in_the_checkout(project):
    project.commit({".gitattributes": "*.bat eol=crlf", "a.bat": b"x\r\n"})
    with synced(project) as (ws, _):
        assert (ws.root / "a.bat").read_bytes() == b"x\r\n"


def test_links_lead_to_the_workspaces_files_or_to_the_same_outside_ones(project, tmp_path):
    (tmp_path / "beside").write_text("beside")
    (project.root / "absolute").symlink_to(project.root / "a")
    (project.root / "out").symlink_to("../beside")
    project.commit({"a": "user"})
    with synced(project) as (ws, snapshot):
        ws.sync(snapshot, {"a": b"ours"})
        assert run_in(ws, "cat absolute out") == "oursbeside"


@pytest.mark.parametrize("path", ["../escape", "/etc/escape", ".git/config", "a/../../escape"])
def test_an_overlay_cannot_leave_the_workspace(project, path):
    with synced(project) as (ws, snapshot), pytest.raises(InputError, match="not a path inside"):
        ws.sync(snapshot, {path: b""})


def test_two_at_once_get_their_own_folders_which_are_then_reused(project):
    project.commit({"a": "1"})
    with synced(project) as (one, _), synced(project) as (two, _):
        assert one.root != two.root
    with synced(project) as (again, _):
        assert again.root == one.root


@pytest.mark.parametrize("calls", range(1, 12, 2))
def test_a_kill_at_any_step_is_recovered_from(project, calls):
    project.commit({"a": "1", "d/b": "1"})
    with synced(project):
        project.write({"a": "2", "d/b": None, "c": "1"})
    before = users_state(project)
    script = f"""
import os, sys, pathlib
from doneness.repo.repository import find_repository
from doneness.repo.snapshot import take_snapshot
from doneness.repo.workspace import open_workspace
repo = find_repository(pathlib.Path.cwd())
steps = iter(range({calls}, -1, -1))
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and not next(steps) and os.kill(os.getpid(), 9))
with open_workspace(repo) as ws:
    ws.sync(take_snapshot(repo))
    ws.sync("HEAD")
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=project.root, check=False).returncode == -9
    with synced(project) as (ws, _):
        assert contents(ws.root) == contents(project.root)
    assert users_state(project) == before


def test_a_cache_that_cannot_be_written_falls_back_to_the_temporary_folder(project, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with synced(project) as (ws, _):
        assert ws.root.is_relative_to(tmp_path)


@pytest.mark.parametrize(("limit", "value"), [("MOST_WORKSPACES", 2), ("WORKSPACES_CAP", 150_000)])
def test_the_least_recently_used_are_evicted_but_never_one_in_use(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with slots.claim_slot(tmp_path, tmp_path / "busy") as (busy, _):
        used = []
        for number in range(3):
            with slots.claim_slot(tmp_path, tmp_path / str(number)) as (slot, _):
                (slot / "file").write_bytes(b"x" * 100_000)
                os.utime(slot, (number, number))
                used.append(slot)
        assert (busy.exists(), used[0].exists(), used[2].exists()) == (True, False, True)
