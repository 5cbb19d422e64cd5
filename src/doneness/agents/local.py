"""Starting an agent on this machine, with its output in a file that can be followed and outlives us."""

import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from glob import glob
from pathlib import Path

from doneness.agents.preset import OUTPUT_FILE, Assignment, Launch, Preset
from doneness.errors import InputError

_SCRIPT = re.compile(r"(?:(?:\S*/)?(?:sh|bash|zsh|python[\d.]*|node|ruby|perl) +|(?=\S*/))([\w.][\w./-]*)(?= |$)")


def require_program(preset: Preset) -> None:
    if not shutil.which(preset.program):
        raise InputError(f"the agent's program `{preset.program}` is not on PATH; get it with: {preset.install}")


def anchored(command: str, travels: Callable[[str], object] = lambda _: False) -> str:
    """An agent starts in another folder, so a script that is named from here needs its whole path.

    `travels` says whether that folder will have its own copy of the script.
    """
    script = _SCRIPT.match(command)
    if not script or not Path(script[1]).is_file() or travels(script[1]):
        return command
    return command[: script.start(1)] + shlex.quote(str(Path(script[1]).absolute())) + command[script.end(1) :]


def logged_argv(job: Assignment, launch: Launch) -> list[str]:
    """Writes the launch's files first."""
    job.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, text in (launch.files | {OUTPUT_FILE: ""}).items():
        (job.scratch / name).write_text(text, encoding="utf-8")
    return ["/bin/sh", "-c", 'exec "$@" >"$0" 2>&1', str(job.scratch / OUTPUT_FILE), *launch.argv]


def trajectories(preset: Preset, job: Assignment, env: Mapping[str, str], output: str) -> list[Path]:
    return sorted(map(Path, glob(preset.trajectory(job, env, output))))  # noqa: PTH207 - the pattern is absolute
