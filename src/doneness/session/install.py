"""Putting the hooks in place, and taking them away again."""

import filecmp
import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Literal

from msgspec import Struct
from platformdirs import user_state_path

from doneness.agents.hooking import pre_push
from doneness.agents.hooking.entries import add_entries
from doneness.agents.hooking.protocol import Client, Json
from doneness.agents.hooking.table import CLIENTS, GIT
from doneness.errors import InputError
from doneness.files.atomic import replace_file
from doneness.repo.git import split_nul
from doneness.repo.repository import Repository, find_repository
from doneness.session.settings_files import SettingsFile
from doneness.session.state import fired_mark, hooks_folder
from doneness.verify.subject import require_repository

Scope = Literal["project", "local", "user"]


class Change(Struct, frozen=True):
    client: str
    path: str
    changed: bool
    notes: tuple[str, ...] = ()


def install(folder: Path, name: str, scope: Scope) -> Change:
    repo, program = _repository(folder, name, scope), program_to_call()
    change = _install_for_git(repo, program) if repo and name == GIT else _install(repo, CLIENTS[name], scope, program)
    if repo and change.changed:
        # That an earlier hook fired says nothing of this one.
        for event in CLIENTS[name].moments if name in CLIENTS else (pre_push.NAME,):
            fired_mark(repo, name, event).unlink(missing_ok=True)
    return change


def uninstall(folder: Path, name: str, scope: Scope) -> Change:
    repo = _repository(folder, name, scope)
    if repo and name == GIT:
        return _uninstall_for_git(repo)
    file = settings_file(repo, CLIENTS[name], scope)
    return Change(name, str(file.path), file.remove())


def entries_for(name: str) -> Json:
    if name == GIT:
        raise InputError("--print is for an agent's settings; in your own pre-push hook, call `doneness hook run git`.")
    settings: Json = {}
    add_entries(settings, CLIENTS[name], program_to_call())
    return settings


def program_to_call() -> str:
    """The bare name where a client will find it whichever environment is active, else a full path."""
    script, found = Path(sysconfig.get_path("scripts"), "doneness"), shutil.which("doneness")
    if not script.exists():
        return f"{shlex.quote(sys.executable)} -P -m doneness"
    isolated = sys.prefix != sys.base_prefix or Path(sys.prefix, "conda-meta").exists()
    if found and script.samefile(found) and not (isolated and Path(found).parent.samefile(script.parent)):
        return "doneness"
    return shlex.quote(str(script))


def scopes_of(client: Client) -> list[Scope]:
    return ["project", "local", "user"] if client.personal_file else ["project", "user"]


def settings_file(repo: Repository | None, client: Client, scope: Scope) -> SettingsFile:
    if scope == "user" or repo is None:
        return SettingsFile(client, client.home() / client.file, user_state_path("doneness") / "receipts")
    path = repo.root / client.folder / (client.personal_file if scope == "local" else client.file)
    return SettingsFile(client, path, hooks_folder(repo) / "receipts")


def _repository(folder: Path, name: str, scope: Scope) -> Repository | None:
    if scope not in (scopes_of(CLIENTS[name]) if name in CLIENTS else ["project"]):
        raise InputError(f"{name} has no {scope} settings to hold the hook; leave out --{scope}.")
    return find_repository(folder) if scope == "user" else require_repository(folder)


def _install(repo: Repository | None, client: Client, scope: Scope, program: str) -> Change:
    file = settings_file(repo, client, scope)
    notes = [client.next_step]
    if scope == "project" and program != "doneness":
        notes.append(f"The hook calls {program}, a path of this machine; bear that in mind before you commit the file.")
    return Change(client.name, str(file.path), file.add(program), tuple(notes))


def git_hook(repo: Repository) -> Path:
    # Our own git calls switch hooks off, by a setting whose scope is `command`.
    listed = split_nul(repo.run("config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath"))
    paths = [path for scope, path in zip(listed[::2], listed[1::2], strict=True) if scope != "command"]
    return (repo.root / paths[-1] if paths else repo.common_dir / "hooks") / pre_push.NAME


def is_our_git_hook(hook: Path) -> bool:
    return hook.is_file() and pre_push.MARK.encode() in hook.read_bytes()


def chained_to(hook: Path) -> Path:
    return hook.with_name(hook.name + pre_push.CHAINED_SUFFIX)


def _made_folder_mark(repo: Repository) -> Path:
    return hooks_folder(repo) / "receipts" / "made-git-hooks-folder"


def _install_for_git(repo: Repository, program: str) -> Change:
    hook = git_hook(repo)
    chained = chained_to(hook)
    if not hook.parent.exists():
        replace_file(_made_folder_mark(repo), b"")
    elif not hook.parent.is_dir():
        raise InputError(f"core.hooksPath is {hook.parent}, which is not a folder; unset it with `git config`.")
    if os.path.lexists(hook) and not is_our_git_hook(hook):
        # A manager such as husky writes its script over ours at each install of the project's packages.
        if os.path.lexists(chained) and not (chained.is_file() and filecmp.cmp(hook, chained, shallow=False)):
            raise InputError(f"{hook} was replaced while {chained.name} was kept; remove the one you no longer need.")
        hook.rename(chained)
    script = pre_push.script(program, chained.read_bytes() if chained.is_file() else b"")
    changed = not (os.access(hook, os.X_OK) and hook.read_bytes() == script)
    if changed:
        replace_file(hook.resolve(), script)
        hook.chmod(0o755)
    notes = [f"The hook that was there is now {chained.name}, and runs first."] * chained.exists()
    if not any(hook.resolve().is_relative_to(place) for place in (repo.root, repo.common_dir)):
        notes.append("core.hooksPath lies outside this repository, so every repository that uses it has the hook.")
    return Change(GIT, str(hook), changed, tuple(notes))


def _uninstall_for_git(repo: Repository) -> Change:
    hook, made_folder = git_hook(repo), _made_folder_mark(repo)
    if not is_our_git_hook(hook):
        return Change(GIT, str(hook), changed=False)
    hook.unlink()
    if os.path.lexists(chained_to(hook)):
        chained_to(hook).rename(hook)
    if made_folder.exists() and not any(hook.parent.iterdir()):
        hook.parent.rmdir()
    made_folder.unlink(missing_ok=True)
    return Change(GIT, str(hook), changed=True)
