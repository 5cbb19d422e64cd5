"""What the benchmarks share: options, a scratch home, timing whole processes, and the table of figures."""

import compileall
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

import click
from peers import Peers
from platformdirs import user_cache_path

import doneness

SCRIPTS = Path(sysconfig.get_path("scripts"))
DONENESS = str(SCRIPTS / "doneness")
OWN_SETTINGS = ("GIT_", "XDG_", "DONENESS_", "GITHUB_", "GITLAB_", "CLAUDE", "CODEX", "GEMINI", "BEVIS_")
FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@dataclass(frozen=True)
class Options:
    cache: Path
    peers: Peers
    quick: bool
    shared: Path | None

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full


def with_options(function: Callable[..., None]) -> click.Command:
    """Makes a command that calls the function with its `Options`, and any parameters of its own."""

    @click.command(help=sys.modules["__main__"].__doc__, params=getattr(function, "__click_params__", [])[::-1])
    @click.option("--quick", is_flag=True, help="A smoke test at small sizes, which judges no target.")
    @click.option("--shared", type=FOLDER, help="The folder with the shared cases/ and traces/.")
    @click.option("--peers", type=FOLDER, help="A virtual environment that has the other tools already.")
    @click.option("--ccusage", type=click.Path(exists=True, path_type=Path), help="An installed ccusage.")
    @click.option("--cache", type=Path, default=user_cache_path("doneness-benchmarks"), help="For peers and logs.")
    def command(quick, shared, peers, ccusage, cache, **own):
        cache = cache.resolve()
        function(Options(cache, Peers(cache, peers, ccusage and ccusage.absolute()), quick, shared), **own)

    return command


@cache
def _compile() -> None:
    """An installed program has its bytecode."""
    compileall.compile_dir(Path(doneness.__file__).parent, quiet=2)


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder, and meanwhile a home with none of the user's settings."""
    _compile()
    dropped = ("CI", "PYTHONDONTWRITEBYTECODE")
    kept = {name: value for name, value in os.environ.items() if not (name.startswith(OWN_SETTINGS) or name in dropped)}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        home, folder = Path(name, "home").resolve(), Path(name, "work").resolve()
        home.mkdir()
        folder.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = worker\nemail = worker@example.invalid\n[gc]\nauto = 0\n")
        path = f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"
        with patch.dict(os.environ, kept | {"HOME": str(home), "PATH": path}, clear=True):
            yield folder


class Timing(NamedTuple):
    wall: float
    cpu: float
    """With that of the processes that it waited for."""
    output: str = ""


class CommandError(click.ClickException):
    """What was timed did not do its job, so its time means nothing."""


def run(
    command: str | Sequence[object],
    cwd: Path,
    *,
    stdin: str = "",
    ok: Container[int] = (0,),
    watch: Callable[[int], object] = lambda _: None,
) -> Timing:
    """A string is run by the shell. `watch` gets the process's id while it runs."""
    argv = ["sh", "-c", command] if isinstance(command, str) else [*map(str, command)]
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        given.write(stdin.encode())
        given.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen(argv, cwd=cwd, stdin=given, stdout=output, stderr=errors)
        watch(process.pid)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        printed = output.read().decode(errors="replace")
        if process.returncode not in ok:
            said = printed[:1500] + errors.read().decode(errors="replace")[-1500:]
            raise CommandError(f"`{' '.join(argv)}` exited {process.returncode}: {said}")
    return Timing(wall, usage.ru_utime + usage.ru_stime, printed)


def timed(work: Callable[[], object]) -> Timing:
    """Of work in this process."""

    def cpu() -> float:
        return time.process_time() + sum(os.times()[2:4])

    started, used = time.perf_counter(), cpu()
    work()
    return Timing(time.perf_counter() - started, cpu() - used)


def race(*entrants: Callable[[], Timing], rounds: int, before: Callable[[], object] = lambda: None) -> list[Timing]:
    """The median of each, taking turns, after one round that warms everything."""
    laps = []
    for _ in range(rounds + 1):
        before()
        laps.append([entrant() for entrant in entrants])
    return [
        Timing(median(lap.wall for lap in own), median(lap.cpu for lap in own), own[-1].output)
        for own in zip(*laps[1:], strict=True)
    ]


class Figure(NamedTuple):
    what: str
    ours: str
    beside: str = ""
    target: str = ""
    hit: bool | None = None


Part = Callable[[Options, Path], Iterable[Figure]]
"""Measures in an empty folder."""


def seconds(value: float) -> str:
    return f"{value:.2f} s"


def within(what: str, taken: Timing, limit: float, beside: str = "") -> Figure:
    return Figure(what, seconds(taken.wall), beside, f"{limit:g} s", taken.wall <= limit)


def faster(what: str, ours: Timing, peer: str, theirs: Timing, target: float | None) -> Figure:
    ratio = theirs.wall / ours.wall
    beside = f"{peer} {seconds(theirs.wall)}: {ratio:.1f} times ({theirs.cpu / ours.cpu:.1f} by CPU)"
    return Figure(what, seconds(ours.wall), beside, f"{target:g} times" if target else "", target and ratio >= target)


def beyond(what: str, ours: Timing, floor: str, floor_seconds: float, limit: float) -> Figure:
    extra = ours.wall - floor_seconds
    return Figure(
        what,
        seconds(ours.wall),
        f"{floor} {'-' if extra < 0 else '+'} {seconds(abs(extra))}",
        f"+ {limit:g} s",
        extra <= limit,
    )


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


def outcome(hit: bool | None, options: Options) -> str:
    return "" if hit is None or options.quick else "hit" if hit else "**miss**"


def print_figures(scripts: dict[str, Iterable[Part]], options: Options) -> bool:
    """Whether all could be measured. A miss is a result, and no failure."""
    print_header("script", "what", "doneness", "beside", "target", "result")
    complete = True
    for script, parts in scripts.items():
        label = f"`{script}.py`"
        for part in parts:
            try:
                with scratch() as folder:
                    for figure in part(options, folder):
                        print_row(label, *figure[:-1], outcome(figure.hit, options))
                        label = ""
            except click.ClickException as error:
                error.show()
                print_row(label, part.__name__, "", "", "", "**not measured**")
                complete = False
    return complete


def main(parts: Sequence[Part]) -> None:
    """Runs one script by itself: all its parts, or those that are named."""
    by_name = {part.__name__: part for part in parts}

    @with_options
    @click.argument("names", nargs=-1, type=click.Choice(list(by_name)))
    def command(options: Options, names: tuple[str, ...]) -> None:
        sys.exit(not print_figures({Path(sys.argv[0]).stem: [by_name[name] for name in names or by_name]}, options))

    command()
