"""How many small faults in judge/ and ledger/ the tests notice: python benchmarks/mutation.py [--sample N] [FILE...]

It works on a scratch copy. Each mutant is one change to a function's body, swapped in within a fork of a warm pytest,
and meets only the in-process tests that reach its line. Strings and module-level tables are not mutated. A mutant that
no test reaches counts as a survivor, as does one that cannot alter any result.
"""

import ast
import gc
import os
import pickle
import pkgutil
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import click
import pytest
from _pytest.runner import runtestprotocol

PACKAGES = ("judge", "ledger")
TESTS = (
    "tests/judge",
    "tests/ledger",
    "tests/traces/test_recorded_runs.py",
    "tests/verify/test_recorded.py",
    "tests/verify/test_trace.py",
)
TARGET = 0.95
SWAPS: dict[type, type] = {
    ast.Eq: ast.NotEq,
    ast.In: ast.NotIn,
    ast.Is: ast.IsNot,
    ast.Lt: ast.LtE,
    ast.Gt: ast.GtE,
    ast.And: ast.Or,
    ast.Add: ast.Sub,
    ast.BitOr: ast.BitAnd,
    ast.Mult: ast.Div,
}
SWAPS |= {new: old for old, new in SWAPS.items()}
NAMES = {"any": "all", "all": "any", "min": "max", "max": "min"}


class Mutant(NamedTuple):
    file: str
    function: int
    """The line of its `def`."""
    number: int
    line: int
    change: str


def altered(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Compare):
        for at, operator in enumerate(node.ops):
            yield ast.Compare(
                node.left, [*node.ops[:at], SWAPS[type(operator)](), *node.ops[at + 1 :]], node.comparators
            )
    elif isinstance(node, ast.BoolOp | ast.BinOp | ast.AugAssign) and type(node.op) in SWAPS:
        yield type(node)(**dict(ast.iter_fields(node)) | {"op": SWAPS[type(node.op)]()})
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield node.operand
    elif isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield ast.Constant(not node.value if isinstance(node.value, bool) else node.value + 1)
    elif isinstance(node, ast.Name) and node.id in NAMES:
        yield ast.Name(NAMES[node.id], ast.Load())
    elif isinstance(node, ast.If | ast.IfExp) and not isinstance(node.test, ast.Compare | ast.UnaryOp):
        yield type(node)(ast.UnaryOp(ast.Not(), node.test), node.body, node.orelse)
    elif isinstance(node, ast.Raise | ast.Continue) or (
        isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant)
    ):
        yield ast.If(ast.Constant(False), [node], [])


def sites(node: ast.AST, only: str = "") -> Iterator[tuple[ast.AST, ast.AST, Callable[[ast.AST], None]]]:
    """Each node below this one, what it could become, and how to put that in its place."""
    for name, value in ast.iter_fields(node):
        if name in ("annotation", "returns") or only not in ("", name):
            continue
        holder, keys = (value, range(len(value))) if isinstance(value, list) else (vars(node), [name])
        for key in keys:
            if isinstance(child := holder[key], ast.AST):
                for new in altered(child):
                    yield child, new, lambda new, holder=holder, key=key: holder.__setitem__(key, new)
                yield from sites(child)


def functions(tree: ast.Module) -> dict[int, ast.FunctionDef]:
    members = [member for node in tree.body for member in (node.body if isinstance(node, ast.ClassDef) else [node])]
    return {member.lineno: member for member in members if isinstance(member, ast.FunctionDef)}


def mutants_of(file: str) -> Iterator[Mutant]:
    for line, function in functions(ast.parse(Path(file).read_text())).items():
        for number, (old, new, _) in enumerate(sites(function, "body")):
            before, after = (ast.unparse(node).partition("\n")[0][:110] for node in (old, new))
            yield Mutant(
                file, line, number, old.lineno, f"{before}  ->  {'removed' if after == 'if False:' else after}"
            )


def install(mutant: Mutant, live: dict[tuple[str, int], FunctionType]) -> None:
    tree = ast.parse(Path(mutant.file).read_text())
    function = functions(tree)[mutant.function]
    old, new, put = list(sites(function, "body"))[mutant.number]
    put(ast.copy_location(new, old))
    target = live[mutant.file, min(node.lineno for node in (function, *function.decorator_list))]
    codes = [compile(ast.fix_missing_locations(tree), mutant.file, "exec")]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    target.__code__ = next(code for code in codes if code.co_qualname == target.__code__.co_qualname)


def forked(work: Callable[[], Any], cpu_seconds: float) -> Any:
    """What the work returns in a child process; None if it died or ran out of time."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
            signal.alarm(int(10 * cpu_seconds))
            with os.fdopen(writer, "wb") as pipe:
                try:
                    pickle.dump(work(), pipe)
                except Exception as error:
                    pickle.dump(RuntimeError(f"a fork failed: {error!r}"), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        data = pipe.read()
    os.waitpid(child, 0)
    if isinstance(answer := pickle.loads(data) if data else None, Exception):
        raise answer
    return answer


def passes(item: pytest.Item) -> bool:
    return all(report.passed for report in runtestprotocol(item, log=False))


def coverage(items: list[pytest.Item], files: set[str]) -> dict[int, tuple[float, set[tuple[str, int]]]]:
    """The time and the lines of each test that passes, leaving out any that starts a program other than git."""
    found, lines = {}, set()

    def trace(frame: Any, *_: object) -> Any:
        if frame.f_code.co_filename in files:
            lines.add((frame.f_code.co_filename, frame.f_lineno))
            return trace
        return None

    def refuse_programs(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.fork" or (event == "subprocess.Popen" and Path(arguments[0]).name != "git"):
            pytest.skip("not in this process")

    sys.addaudithook(refuse_programs)
    for number, item in enumerate(items):
        lines, started = set(), time.process_time()
        sys.settrace(trace)
        if passes(item):
            found[number] = (time.process_time() - started, lines)
        sys.settrace(None)
    return found


class Trials:
    """The pytest plugin that takes over once the tests are collected."""

    def __init__(self, files: list[str], mutants: list[Mutant]) -> None:
        self.files, self.mutants, self.survivors = set(files), mutants, list[Mutant]()

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        items, reaching, kills = session.items, defaultdict(list), Counter()
        session.config._tmp_path_factory.getbasetemp()  # Made once here, so that no fork clears it.
        covered = forked(lambda: coverage(items, self.files), 300)
        # A test that fails alone in a fork, with no mutant, would seem to kill them all.
        covered = {n: found for n, found in covered.items() if forked(lambda n=n: passes(items[n]), 30)}
        for number, (_, lines) in covered.items():
            for place in lines:
                reaching[place].append(number)
        known = (each for each in gc.get_objects() if isinstance(each, FunctionType) and "<" not in each.__qualname__)
        live = {(each.__code__.co_filename, each.__code__.co_firstlineno): each for each in known}
        gc.freeze()
        for mutant in self.mutants:
            scope = mutant.file, mutant.function
            tests = sorted(reaching[mutant.file, mutant.line], key=lambda n: (-kills[scope, n], covered[n][0]))

            def first_failure(mutant: Mutant = mutant, tests: list[int] = tests) -> int:
                install(mutant, live)
                return next((number for number in tests if not passes(items[number])), -1)

            killer = forked(first_failure, 3 + 2 * sum(covered[number][0] for number in tests)) if tests else -1
            kills[scope, killer] += 1
            if killer == -1:
                self.survivors.append(mutant)
                print(f"{'/'.join(Path(mutant.file).parts[-2:])}:{mutant.line}: {mutant.change}", flush=True)
        print(f"{len(covered)} tests; {kills.total() - sum(n for (_, by), n in kills.items() if by is not None)} hung")
        return True


@click.command()
@click.option("--sample", type=click.IntRange(1), help="Try only this many, drawn at random.")
@click.option("--seed", default=1, show_default=True)
@click.argument("names", nargs=-1)
def main(sample: int | None, seed: int, names: tuple[str, ...]) -> None:
    """Print the survivors and the share killed. NAMES are parts of paths, such as judge/proof."""
    with tempfile.TemporaryDirectory() as scratch:
        root, copy = Path(__file__).resolve().parents[1], Path(scratch).resolve() / "copy"
        for folder in ("src", "tests", "schemas"):
            shutil.copytree(root / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(root / "pyproject.toml", copy)
        os.chdir(copy)
        sys.path.insert(0, str(copy / "src"))
        packages = [import_module(f"doneness.{name}") for name in PACKAGES]
        found = (
            each for package in packages for each in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        )
        files = [str(import_module(each.name).__file__) for each in found]
        every = [mutant for file in files if any(n in file for n in names or [""]) for mutant in mutants_of(file)]
        chosen = sorted(random.Random(seed).sample(every, min(sample or len(every), len(every))))
        trials = Trials(files, chosen)
        options = ["-qq", "-s", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", f"--basetemp={scratch}/tmp"]
        if pytest.main([*options, *TESTS], plugins=[trials]) != pytest.ExitCode.OK:
            raise click.ClickException("the tests could not be collected")
    killed = len(chosen) - len(trials.survivors)
    print(f"Killed {killed} of {len(chosen)} ({killed / len(chosen):.1%}); there are {len(every)} in all.")
    sys.exit(killed / len(chosen) < TARGET)


if __name__ == "__main__":
    main()
