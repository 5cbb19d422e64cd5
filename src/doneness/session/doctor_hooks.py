"""Whether each installed hook can run, and has."""

import os
import shlex
import shutil
from collections.abc import Iterator
from datetime import datetime

from doneness.agents.hooking import pre_push
from doneness.agents.hooking.entries import our_entries
from doneness.agents.hooking.protocol import Client, Obstacle
from doneness.agents.hooking.table import CLIENTS, GIT, NAMES
from doneness.errors import InputError
from doneness.model.diagnosis import Diagnosis, problem_from
from doneness.repo.repository import Repository
from doneness.session.install import chained_to, git_hook, is_our_git_hook, scopes_of, settings_file
from doneness.session.pause import current_pause
from doneness.session.state import fired_mark


def examine_hooks(repo: Repository) -> list[Diagnosis]:
    found = [*(line for client in CLIENTS.values() for line in _client(repo, client)), *_git(repo)]
    if pause := current_pause(repo):
        detail = f"{pause.actor} paused the hooks at {_when(pause.since)}."
        found.append(Diagnosis("hooks", "problem", detail, "Run `doneness hook resume`."))
    fix = f"Run `doneness hook install CLIENT`, with one of {', '.join(NAMES)}."
    return found or [Diagnosis("hooks", "unproven", "No hook is installed, so nothing checks an agent's stop.", fix)]


def _client(repo: Repository, client: Client) -> Iterator[Diagnosis]:
    name, installed = f"{client.name} hook", False
    obstacles: list[Obstacle] = []
    for scope in scopes_of(client):
        try:
            file = settings_file(repo, client, scope)
            settings = file.settings()
        except InputError as error:
            yield problem_from(name, error)
            continue
        entries = our_entries(settings)
        installed = installed or bool(entries) or client.has_plugin(settings)
        again = f"Run `doneness hook install {client.name}{'' if scope == 'project' else f' --{scope}'}`."
        if entries and (lacking := set(client.moments) - {entry.event for entry in entries}):
            obstacles.append(Obstacle(f"{file.path} has no hook for {', '.join(sorted(lacking))}.", again))
        commands = [entry.command for entry in entries] or ["doneness"] * client.has_plugin(settings)
        obstacles += [obstacle for command in commands for obstacle in _missing_program(command, again)]
        obstacles += client.obstacles(file.path, settings)
    if installed or fired_mark(repo, client.name, client.stop_event).exists():
        yield from (Diagnosis(name, "problem", *obstacle) for obstacle in dict.fromkeys(obstacles))
    if installed and not obstacles:
        fix = f"{client.next_step} Let it finish one turn."
        yield _firing(repo, name, client.name, client.stop_event, fix)


def _git(repo: Repository) -> Iterator[Diagnosis]:
    name, hook, again = "git hook", git_hook(repo), "Run `doneness hook install git`."
    usual = repo.common_dir / "hooks" / pre_push.NAME
    if not is_our_git_hook(hook):
        if chained_to(hook).exists():
            yield Diagnosis(name, "problem", f"Another tool has replaced {hook}.", again)
        elif is_our_git_hook(usual):
            yield Diagnosis(name, "problem", f"git passes over {usual}, since core.hooksPath is {hook.parent}.", again)
    elif not os.access(hook, os.X_OK):
        yield Diagnosis(name, "problem", f"{hook} is not executable.", again)
    elif missing := _missing_program(pre_push.program_in(hook.read_text(errors="replace")), again):
        yield Diagnosis(name, "problem", *missing[0])
    else:
        yield _firing(repo, name, GIT, pre_push.NAME, "Run `git push --dry-run`.")


def _missing_program(command: str, fix: str) -> list[Obstacle]:
    try:
        program = next((word for word in shlex.split(command) if "=" not in word.partition("/")[0]), "")
    except ValueError:
        program = command
    found = shutil.which(os.path.expandvars(program)) or "$" in program
    return [] if found else [Obstacle(f"The hook calls {program}, which is not there.", fix)]


def _firing(repo: Repository, name: str, client: str, event: str, fix: str) -> Diagnosis:
    mark = fired_mark(repo, client, event)
    if mark.exists():
        return Diagnosis(name, "ok", f"{event} last fired at {_when(mark.stat().st_mtime)}.")
    return Diagnosis(name, "problem", f"It is installed, but {event} has never fired in this repository.", fix)


def _when(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M")
