import os
import sys
import sysconfig
import time
from pathlib import Path

import pytest

from doneness.repo.carried import carried_fingerprint
from doneness.repo.repository import find_repository
from tests.repo.support import contents, run_in, shell, synced, users_state
from tests.support import Project

PROBE = "import pkg, dependency; print(pkg.where)"
OURS = {"src/pkg/__init__.py": b"where = 'ours'"}


def make_environment(prefix):
    """Returns its site-packages, which has one dependency and one script."""
    shell(f"{sys.executable} -m venv --without-pip '{prefix}'", prefix.parent)
    site = Project(Path(sysconfig.get_path("purelib", "venv", {"base": prefix})))
    site.write({"dependency/__init__.py": ""})
    (prefix / "bin/tool").write_text(f"#!{prefix}/bin/python\n{PROBE}\n")
    (prefix / "bin/tool").chmod(0o755)
    return site


def fingerprint(project, carry=()):
    return carried_fingerprint(find_repository(project.root), carry)


@pytest.fixture
def package(project):
    files = {"src/pkg/__init__.py": "where = 'user'", "pyproject.toml": "[project]\nname = 'My.Pkg'"}
    project.commit(files | {".gitignore": ".venv\n__pycache__\n"})
    return project


def installs(root):
    finder = f"import sys\nsys.path.append('{root}/src')\n"
    return {
        "pth": {"pkg.pth": f"{root}/src\n"},
        "finder": {"__editable__.pth": "import __editable___finder\n", "__editable___finder.py": finder},
        "copy": {"pkg/__init__.py": "where = 'copy'", "my_pkg-1.dist-info/RECORD": "pkg/__init__.py,,\n"},
        "another clone": {
            "pkg.pth": "/elsewhere/clone/src\n",
            "my_pkg-1.dist-info/direct_url.json": '{"url": "file:///elsewhere/clone", "dir_info": {"editable": true}}',
        },
    }


@pytest.mark.parametrize("layout", installs(""))
@pytest.mark.parametrize("place", ["project/.venv", "outside"])
def test_an_install_of_the_project_runs_the_workspaces_code(package, tmp_path, monkeypatch, layout, place):
    prefix = tmp_path / place
    make_environment(prefix).write(installs(package.root)[layout])
    monkeypatch.setenv("PATH", f"{prefix}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("VIRTUAL_ENV", str(prefix))
    with synced(package) as (ws, snapshot):
        ws.sync(snapshot, OURS)
        commands = f'python -c "{PROBE}"; env -i {prefix}/bin/tool; "$VIRTUAL_ENV/bin/tool"'
        assert run_in(ws, commands).split() == ["ours"] * 3


def test_an_environment_named_only_in_the_command_is_shadowed(package, tmp_path):
    make_environment(tmp_path / "an env").write(installs(package.root)["pth"])
    with synced(package) as (ws, snapshot):
        ws.sync(snapshot, OURS)
        assert run_in(ws, f"'{tmp_path}/an env/bin/python' -c '{PROBE}'; {tmp_path}/an\\ env/bin/tool") == "ours\nours"


def test_an_install_in_the_user_site_of_a_system_python_is_shadowed(package, monkeypatch):
    python = Path(sys.executable).resolve()
    site = Project(Path(shell(f"{python} -c 'import site; print(site.getusersitepackages())'", package.root)))
    site.write(installs(package.root)["pth"] | {"dependency.py": ""})
    monkeypatch.setenv("PATH", f"{python.parent}:{os.defpath}")
    with synced(package) as (ws, snapshot):
        ws.sync(snapshot, OURS)
        assert run_in(ws, f"python3 -c '{PROBE}'; {python} -c '{PROBE}'") == "ours\nours"


def test_an_install_that_an_environment_inherits_from_the_system_is_shadowed(package):
    shell(f"{sys.executable} -m venv --without-pip --system-site-packages .venv", package.root)
    site = shell(".venv/bin/python -c 'import site; print(site.getusersitepackages())'", package.root)
    Project(Path(site)).write(installs(package.root)["pth"] | {"dependency.py": ""})
    with synced(package) as (ws, snapshot):
        ws.sync(snapshot, OURS)
        assert run_in(ws, f".venv/bin/python -c '{PROBE}'") == "ours"


def test_an_installed_copy_lends_the_sources_what_its_build_made(package):
    copy = {"pkg/__init__.py": "", "pkg/_version.py": "where = 'built'"}
    record = {"my_pkg-1.dist-info/RECORD": "".join(f"{path},,\n" for path in copy)}
    make_environment(package.root / ".venv").write(copy | record)
    with synced(package) as (ws, snapshot):
        ws.sync(snapshot, {"src/pkg/__init__.py": b"from ._version import where"})
        assert run_in(ws, ".venv/bin/tool") == "built"


@pytest.mark.needs("node")
def test_a_worktree_inside_a_checkout_gets_the_node_modules_above_it(project):
    project.commit({"package.json": "{}", "lib/index.js": "module.exports = 'user'", ".gitignore": "node_modules"})
    project.write({"node_modules/via/index.js": "module.exports = require('lib')"})
    (project.root / "node_modules/lib").symlink_to("../lib")
    project.git("worktree", "add", "-q", "--detach", "trees/one")
    with synced(Project(project.root / "trees/one")) as (ws, snapshot):
        ws.sync(snapshot, {"lib/index.js": b"module.exports = 'ours'"})
        assert run_in(ws, """node -p "require('via')" """) == "ours"


def test_a_linked_worktree_does_not_run_the_main_checkouts_code(package, tmp_path):
    make_environment(package.root / ".venv").write(installs(package.root)["pth"])
    linked = Project(tmp_path / "linked")
    package.git("worktree", "add", "-q", "--detach", str(linked.root))
    (linked.root / ".venv").symlink_to(package.root / ".venv")
    with synced(linked) as (ws, snapshot):
        ws.sync(snapshot, OURS)
        assert run_in(ws, f".venv/bin/tool; {package.root}/.venv/bin/tool") == "ours\nours"


def test_an_environment_without_the_project_is_used_as_it_is(package):
    with synced(package) as (ws, _):
        assert ws.environment(os.environ)["PATH"].split(":")[0] == str(Path(sys.executable).parent)
        assert ws.localise(f"{sys.executable} -m pytest") == f"{sys.executable} -m pytest"


def test_a_shadow_follows_the_users_installs_and_keeps_a_runs_to_itself(package):
    site = make_environment(package.root / ".venv")
    site.write(installs(package.root)["pth"])
    with synced(package) as (ws, snapshot):
        before = users_state(package)
        run_in(ws, "rm -r .venv/lib/*/site-packages/dependency/* .venv/lib/*/site-packages/dependency")
        assert users_state(package) == before
        ws.sync(snapshot)
        assert run_in(ws, ".venv/bin/tool") == "user"
    site.write({"later.py": "print('found')"})
    with synced(package) as (ws, _):
        assert run_in(ws, ".venv/bin/python -m later") == "found"


@pytest.mark.parametrize("folder", ["node_modules/a", ".venv/lib/*/site-packages/dependency", ".venv/share/a"])
def test_writing_into_an_installed_file_leaves_the_users_and_does_not_last(package, folder):
    make_environment(package.root / ".venv")
    package.write({".git/info/exclude": "node_modules", "node_modules/a/i": "", ".venv/share/a/i": ""})
    shell(f"cd {folder}; mkdir deep; echo user > deep/data; echo same > deep/other", package.root)
    for copied in package.root.glob(f"{folder}/deep/other"):
        while copied.stat().st_ctime_ns > time.time_ns() - 20_000_000:  # The clock of files ticks coarsely.
            time.sleep(0.01)
    before = users_state(package)
    with synced(package) as (ws, _):
        inode = run_in(ws, f"cd {folder}/deep; echo test > data; ls -i other")
    assert users_state(package) == before
    with synced(package) as (ws, _):
        assert run_in(ws, f"cd {folder}/deep; cat data; ls -i other") == f"user\n{inode}"


def test_the_users_edit_deep_in_a_package_reaches_the_next_workspace(project):
    project.commit({".gitignore": "node_modules", "node_modules/a/deep/file": "one"})
    for text in ("two", "six"):
        project.write({"node_modules/a/deep/file": text})
        with synced(project) as (ws, _):
            assert (ws.root / "node_modules/a/deep/file").read_text() == text


def test_what_a_set_up_made_lasts_until_the_workspace_is_closed(project):
    project.commit({".gitignore": "node_modules\n.env", "node_modules/a/i": "", "conf/.env": "secret"})
    with synced(project) as (ws, snapshot):
        run_in(ws, "mkdir db; touch db/data conf/made node_modules/b")
        ws.keep_set_up()
        run_in(ws, "touch junk")
        ws.sync(snapshot, secrets=False)
        assert set(contents(ws.root)) == {".gitignore", "db/data", "conf/made", "node_modules/a/i", "node_modules/b"}
    with synced(project) as (ws, _):
        assert contents(ws.root) == contents(project.root)


def test_variables_lead_to_the_workspace(package):
    root = package.root
    with synced(package) as (ws, _):
        env = ws.environment({"PYTHONPATH": f"{root}/src:{root}-2", "PWD": str(root), "GIT_DIR": f"{root}/.git"})
        assert (env["PYTHONPATH"], env["PWD"]) == (f"{ws.root}/src:{root}-2", str(ws.root))
        assert "GIT_DIR" not in env


@pytest.mark.needs("node")
def test_workspace_links_in_node_modules_lead_into_the_workspace(project):
    project.commit({"packages/a/index.js": "module.exports = 'user'", ".gitignore": "node_modules"})
    project.write({"node_modules/via/index.js": "module.exports = require('@s/a')", "node_modules/.cache/x": "mine"})
    project.write({"node_modules/.prisma/client": "mine", "node_modules/@s/other/index.js": ""})
    (project.root / "node_modules/@s/a").symlink_to("../../packages/a")
    (project.root / "node_modules/absolute").symlink_to(project.root / "packages/a")
    before = users_state(project)
    with synced(project) as (ws, snapshot):
        ws.sync(snapshot, {"packages/a/index.js": b"module.exports = 'ours'"})
        assert run_in(ws, """node -p "require('via') + require('absolute')" """) == "oursours"
        run_in(ws, "cd node_modules; mkdir -p .cache; echo run | tee .cache/x .prisma/client; rm -r via")
        ws.sync(snapshot)
        assert run_in(ws, """node -p "require('via')" """) == "user"
    assert users_state(project) == before


def test_only_recognised_and_listed_ignored_files_are_carried(project):
    carried = ["p/fast.cpython-311.so", "p/_version.py", "p.egg-info/PKG-INFO", "Cargo.lock", "dist/i.js", "data/a.csv"]
    others = ["lib/forgotten.py", "data/b.txt", "p/settings_local.py", "build/CMakeCache.txt", "dist/a.tsbuildinfo"]
    manifest = b'{"scripts": {"build": "tsc"}}'
    project.commit({"package.json": manifest, "p/a.py": ""})
    project.write({".git/info/exclude": "\n".join(["lib/", "data/", "dist/", "build/", *carried, *others, ".env"])})
    project.write(dict.fromkeys([*carried, *others, ".env"], "1"))
    with synced(project, ("data/*.csv",)) as (ws, snapshot):
        assert ws.has_secrets
        assert set(contents(ws.root)) == {"package.json", "p/a.py", ".env", *carried}
        run_in(ws, "echo rebuilt > dist/i.js; touch dist/extra.js")
        ws.sync(snapshot, secrets=False)
        assert contents(ws.root) == {"package.json": manifest, "p/a.py": b""} | dict.fromkeys(carried, b"1")
        assert (ws.root / "dist/i.js").stat().st_mtime < (ws.root / "p/a.py").stat().st_mtime


def test_an_ignored_folder_that_nothing_builds_is_not_build_output(project):
    project.commit({"package.json": "{}", "pyproject.toml": "", ".gitignore": "build", "build/table.json": "{}"})
    with synced(project) as (ws, _):
        assert not (ws.root / "build").exists()


def test_a_trees_own_file_wins_over_a_carried_one(project):
    base = project.commit({"Cargo.lock": "committed"})
    project.git("rm", "-q", "Cargo.lock")
    project.commit({".gitignore": "Cargo.lock", "Cargo.lock": "ignored"})
    with synced(project) as (ws, snapshot):
        for tree, expected in [(base, "committed"), (base, "committed"), (snapshot, "ignored")]:
            ws.sync(tree)
            assert (ws.root / "Cargo.lock").read_text() == expected


def test_the_fingerprint_follows_installs_and_not_test_runs(package, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    site = make_environment(package.root / ".venv")
    site.write(installs(package.root)["finder"])
    package.write(
        {".git/info/exclude": "node_modules\n.env\ndist\n.coverage", "dist/a.js": "1", "node_modules/a/i": ""}
    )
    seen = [fingerprint(package)]
    shell(".venv/bin/tool; touch dist/a.js .coverage; mkdir -p node_modules/.vite/x node_modules/.cache", package.root)
    assert fingerprint(package) == seen[0]
    for place, change in [(site, "new-1.dist-info/RECORD"), (package, "node_modules/b/i"), (package, ".env")]:
        place.write({change: "1"})
        seen.append(fingerprint(package))
    assert len(set(seen)) == 4


@pytest.mark.needs("cargo")
def test_cargo_builds_each_runs_code_even_with_a_shared_target(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "target"))
    manifest = "[package]\nname = 'p'\nversion = '0.1.0'\nedition = '2021'"
    project.commit({"Cargo.toml": manifest, "src/main.rs": 'fn main() { print!("1") }'})
    with synced(project) as (ws, snapshot):
        for overlay, expected in [({"src/main.rs": b'fn main() { print!("2") }'}, "2"), ({}, "1")]:
            ws.sync(snapshot, overlay)
            assert run_in(ws, "cargo run -q --offline") == expected
    assert not (tmp_path / "target").exists()
