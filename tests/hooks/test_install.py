import json
import subprocess

import pytest

from doneness.errors import InputError
from doneness.repo.repository import find_repository
from doneness.session.doctor_hooks import examine_hooks
from doneness.session.install import install, uninstall
from tests.shop import CODE

FILES = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}
THEIRS = {"model": "é", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], "Other": []}}
SAVED = {
    "compact": json.dumps(THEIRS).encode(),
    "tabs": json.dumps(THEIRS, indent="\t").encode() + b"\n",
    "windows": json.dumps(THEIRS, indent=4).replace("\n", "\r\n").encode("utf-8-sig"),
    "empty": b"",
    "bare": b'{"hooks": {}}',
}


@pytest.mark.parametrize("client", FILES)
def test_an_install_can_be_repeated_and_leaves_nothing_when_undone(project, client):
    assert project.json("hook", "install", client)["changed"]
    written = (project.root / FILES[client]).read_bytes()
    assert not install(project.root, client, "project").changed
    assert (project.root / FILES[client]).read_bytes() == written
    [hook] = json.loads(written)["hooks"]["AfterAgent" if client == "gemini" else "Stop"][0]["hooks"]
    assert hook["command"].endswith(f"doneness hook run {client}")
    assert hook["timeout"] == (60_000 if client == "gemini" else 60)
    assert project.json("hook", "uninstall", client)["changed"]
    assert [path.name for path in project.root.iterdir()] == [".git"]
    assert not uninstall(project.root, client, "project").changed


@pytest.mark.parametrize("saved", SAVED)
def test_existing_settings_are_kept_and_come_back_to_the_byte(project, saved):
    project.write({FILES["claude"]: SAVED[saved]})
    file = project.root / FILES["claude"]
    install(project.root, "claude", "project")
    merged = json.loads(file.read_bytes())
    if b"model" in SAVED[saved]:
        assert (merged["model"], merged["hooks"]["Stop"][0]) == ("é", THEIRS["hooks"]["Stop"][0])
    assert (b"\r\n    " in file.read_bytes()) == (saved == "windows")
    uninstall(project.root, "claude", "project")
    assert file.read_bytes() == SAVED[saved]


def test_what_the_user_adds_after_an_install_survives_the_uninstall(project):
    project.write({FILES["claude"]: SAVED["tabs"]})
    install(project.root, "claude", "project")
    project.replace(FILES["claude"], '"model"', '"theme": "dark", "model"')
    uninstall(project.root, "claude", "project")
    assert json.loads((project.root / FILES["claude"]).read_bytes()) == {"theme": "dark", **THEIRS}


def test_the_users_own_settings_stay_a_private_link(tmp_path, home):
    target = tmp_path / "dotfiles.json"
    target.write_bytes(SAVED["tabs"])
    target.chmod(0o600)
    (home / ".claude").mkdir()
    (home / FILES["claude"]).symlink_to(target)
    install(tmp_path, "claude", "user")
    assert b"hook run claude" in target.read_bytes()
    assert target.stat().st_mode & 0o777 == 0o600
    uninstall(tmp_path, "claude", "user")
    assert (home / FILES["claude"]).is_symlink()
    assert target.read_bytes() == SAVED["tabs"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "not valid JSON"), ("[]", "object"), ('{"hooks": {"Stop": 1}}', "hooks.Stop"), ("// a\n{}", "comments")],
)
def test_settings_that_cannot_be_merged_are_left_alone(project, text, cause):
    project.write({FILES["claude"]: text})
    with pytest.raises(InputError, match=cause):
        install(project.root, "claude", "project")
    assert (project.root / FILES["claude"]).read_text() == text


def test_installing_for_codex_says_that_the_hooks_need_trust(project):
    assert "silently skips hooks until you trust them" in project.doneness("hook", "install", "codex").stdout


@pytest.fixture
def pushable(shop, tmp_path):
    shop.start(broken=True).git("clone", "-q", "--bare", ".", str(tmp_path / "remote"))
    shop.git("remote", "add", "origin", str(tmp_path / "remote"))
    shop.git("fetch", "-q")
    return shop


def push(shop, *refs):
    return subprocess.run(["git", "push", "origin", *refs], cwd=shop.root, capture_output=True, text=True, check=False)


def test_a_push_is_judged_as_committed_and_only_a_failure_stops_it(pushable):
    shop = pushable
    install(shop.root, "git", "project")
    shop.git("switch", "-qc", "faked")
    shop.skip_failing_test()
    shop.commit()
    shop.git("switch", "-q", "main")
    refused = push(shop, "faked")
    assert refused.returncode == 1
    assert "test-silenced" in refused.stderr

    shop.fix()
    shop.commit()
    shop.write({CODE: "unfinished("})
    pushed = push(shop, "main")
    assert (pushed.returncode, "doneness: pass" in pushed.stderr) == (0, True)
    for refs in (["base"], ["main:copy"], [":copy"]):
        done = push(shop, *refs)
        assert (done.returncode, "doneness" in done.stderr) == (0, False)


@pytest.mark.parametrize(
    "script",
    [
        '#!/usr/bin/env sh\necho "$(basename "$0") $1 $(cut -d" " -f3)" >&2\nexit 1\n',
        "#!/usr/bin/env python\nimport sys\nsys.exit(f'pre-push {sys.argv[1]} {input().split()[2]}')\n",
    ],
)
def test_an_earlier_hook_under_hooks_path_runs_first_and_is_put_back(pushable, script):
    shop, hook = pushable, pushable.root / "my hooks" / "pre-push"
    shop.git("config", "core.hooksPath", "my hooks")
    shop.write({"my hooks/pre-push": script})
    hook.chmod(0o750)
    assert [install(shop.root / "shop", "git", "project").changed for _ in range(2)] == [True, False]
    done = push(shop, "main:other")
    assert (done.returncode, done.stderr.splitlines()[0]) == (1, "pre-push origin refs/heads/other")
    uninstall(shop.root, "git", "project")
    assert (list(hook.parent.iterdir()), hook.read_text(), hook.stat().st_mode & 0o777) == ([hook], script, 0o750)


def test_a_hook_that_its_manager_writes_again_is_noticed_and_can_be_installed_again(project):
    script = {".git/hooks/pre-push": "#!/bin/sh\nexit 0\n"}
    for _ in range(2):
        project.write(script)
        replaced = [line for line in examine_hooks(find_repository(project.root)) if "replaced" in line.detail]
        assert install(project.root, "git", "project").changed
    assert [line.status for line in replaced] == ["problem"]


def test_a_push_goes_through_with_a_warning_if_doneness_is_gone(pushable):
    install(pushable.root, "git", "project")
    pushable.replace(".git/hooks/pre-push", "doneness hook run", "doneness-gone hook run")
    done = push(pushable, "main:other")
    assert (done.returncode, "not verified" in done.stderr) == (0, True)
