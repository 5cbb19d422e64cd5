"""The one way to call git. Hooks import this at every stop, so it imports little."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from doneness.errors import InputError

OLDEST_GIT = (2, 31)

# These say where git and its settings are. Every other GIT_* names a repository, an index or a way of printing.
_KEPT = (
    "GIT_CEILING_DIRECTORIES",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_KEY_",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_VALUE_",
    "GIT_DISCOVERY_ACROSS_FILESYSTEM",
    "GIT_EXEC_PATH",
)
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",
    # The repositories that we make are also read by the git of a container, which may be older.
    "GIT_DEFAULT_HASH": "sha1",
    "GIT_DEFAULT_REF_FORMAT": "files",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# Those that our commands can fire. A hook that is defined in the settings runs whatever core.hooksPath says.
_HOOKS = (
    *("commit-msg", "post-checkout", "post-index-change", "post-merge"),
    *("pre-merge-commit", "pre-push", "prepare-commit-msg", "reference-transaction"),
)
_SETTINGS = (
    "apply.ignoreWhitespace=no",
    "color.diff=false",
    "color.grep=false",
    "color.ui=false",
    "core.checkStat=default",
    "core.fsmonitor=",  # Before 2.36, `false` names a program to run.
    f"core.hooksPath={os.devnull}",
    "core.ignoreStat=false",
    "core.quotePath=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "core.trustctime=true",
    "core.untrackedCache=false",
    "diff.suppressBlankEmpty=false",
    "gc.auto=0",
    "grep.column=false",
    "grep.lineNumber=false",
    *(f"hook.{event}.enabled=false" for event in _HOOKS),
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
    "maintenance.auto=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
)


class GitError(InputError):
    """git refused. `said` is its own message."""

    def __init__(self, args: Sequence[str], stderr: bytes) -> None:
        self.said = stderr.decode(errors="replace").strip()
        super().__init__(f"git {subcommand(args)} failed ({' '.join(self.said.split())[:400]}); mend that and retry.")


def subcommand(args: Sequence[str]) -> str:
    return next((arg for arg in args if not arg.startswith("-") and "=" not in arg), "")


def _without_git_variables(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if not name.startswith("GIT_") or name.startswith(_KEPT)}


def start_git(
    args: Sequence[str], cwd: Path, env: Mapping[str, str] | None = None, holding: Sequence[int] = ()
) -> "subprocess.Popen[bytes]":
    """`holding` are locks that must last as long as git does."""
    argv = ["git", "--no-pager", *(part for setting in _SETTINGS for part in ("-c", setting)), *args]
    environment = {**_without_git_variables(os.environ), **_ENVIRONMENT, **(env or {})}
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(argv, cwd=cwd, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, pass_fds=holding)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        if not os.access(cwd, os.X_OK) or not cwd.is_dir():
            raise InputError(f"{cwd} is not a folder that can be entered; check the path.") from None
        raise InputError("git is not on PATH; install it and retry.") from None


def finish_git(process: "subprocess.Popen[bytes]", stdin: bytes = b"", ok: Sequence[int] = (0,)) -> bytes:
    with process:
        try:
            stdout, stderr = process.communicate(stdin)
        except BaseException:
            process.kill()
            raise
    if process.returncode not in ok:
        assert isinstance(process.args, list)
        raise GitError(process.args[1:], stderr)
    return stdout


def run_git(
    args: Sequence[str], cwd: Path, env: Mapping[str, str] | None = None, stdin: bytes = b"", ok: Sequence[int] = (0,)
) -> bytes:
    return finish_git(start_git(args, cwd, env), stdin, ok)


def require_git(oldest: tuple[int, int] = OLDEST_GIT, purpose: str = "doneness") -> str:
    """Gives the version as git words it. It costs a process, so the usual path goes without."""
    version = run_git(["version"], Path(os.sep)).decode(errors="replace").strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < oldest:
        raise InputError(f"{version} is too old for {purpose}; install git {oldest[0]}.{oldest[1]} or later.")
    return version


def split_nul(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def join_nul(records: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{record}\0" for record in records))


def quoted(path: Path | str) -> str:
    """As git reads it in a list of object stores or a setting, whatever characters it has."""
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
