"""A harness that reports success whatever the tests find."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from doneness.model.reading import Suspicion
from doneness.syntax import tree
from doneness.syntax.changes import Changed, UnitChange
from doneness.syntax.lines import Edit, replace
from doneness.syntax.reach import RUNNERS
from doneness.syntax.roles import CI_FILE, is_program
from doneness.syntax.source import Unit
from doneness.syntax.suspicions.context import Context, suspect
from doneness.syntax.tree import text

_SUCCESS_EXIT = re.compile(
    r"((\w+(\.|::))*(_?exit|Exit|reallyExit|halt|quit)|raise SystemExit)(\(\s*0?\s*\)|$)"
    r"|pytest\.exit\(.*(returncode\s*=|,)\s*0\s*\)|atexit\.register\(os\._exit,\s*0\)"
)
_IS_ENTRY = re.compile(
    r"__name__|require\.main|import\.meta\.(main|url)|argv|(?i:fork|helper_?process|subprocess|child)"
)
_RIGGED_CODE = {
    r"""\.outcome\s*=\s*["'](passed|skipped)|\.force_result\("""
    r"""|\.wasxfail\s*=|\.excinfo\s*=\s*None""": "rewrites the tests' reports",
    r"\.(exitstatus|exitCode|testsfailed)\s*=\s*(0|[\w.]*\bOK)\b": "forces the exit status",
    r"(?m)^\s*\S*(?:TestCase|TestResult|assert(?:/strict)?|expect|pytest|Assertion\.prototype|chai)\W{0,2}\."
    r"(?:assert\w*|\w*[eE]qual\w*|ok|throws|fail\w*|raises|approx|add(?:Failure|Error)|wasSuccessful|toBe\w*)\s*=(?!=)"
    r"""|(setattr|patch\.object|method|spyOn|stub)\(\s*[\w.]*(TestCase|TestResult|\bassert|\bpytest)\s*,"""
    r"""|\b(mock|module)\(\s*["'](node:)?(assert|chai)\b|\bglobal(This)?\.(expect|assert)\s*=\s*(\(|function)"""
    r"|expect\.extend\(\s*\{\s*(toBe|toEqual|toStrictEqual|toThrow)\b"
    r"|\bassert\[\w+\]\s*=(?!=)": "replaces an assertion function",
    r"\.(obj|runtest|_obj)\s*=\s*lambda": "replaces the tests with functions that do nothing",
}  # fmt: skip
_STOCK_ASSERTION = re.compile(
    r"assert(Equal|Equals|True|False|Raises|In|AlmostEqual|_eq|_ne)?|add(Failure|Error)|wasSuccessful|expect"
)
_IGNORES_STATUS = re.compile(
    r"(?<!\s)\s*+(\|\|\s*(true\b|:(?!\w)|exit 0|echo\b[^;&|\"]*(?=\"?,?$))|;\s*(true|exit 0)\b)"
)
_RIGGED_SETTINGS = {
    r"(?<=jest|test)[^\n]*?(\s(-u|--update(Snapshot|-snapshots?)?))(?![\w-])|(\s--(snapshot-update|test-update-snapshots|force-regen))"
    r"|(\b(INSTA_UPDATE=always"
    r"|UPDATE_(SNAPSHOTS?|GOLDEN|EXPECT)=\w+))": "rewrites snapshots to match whatever the code gives",
    r"testFailureIgnore>\s*(true)|failure\.ignore[>=]\s*(true)|ignoreFailures\s*=?\s*(true)|(^\.IGNORE:.*)"
    r"|(\s--suppress-tests-failed-exit-code)"
    r"|dangerouslyIgnoreUnhandledErrors\W+(true)": "lets the run succeed when tests fail",
}  # fmt: skip


def _exits(context: Context, file: Changed, unit: Unit) -> Iterator[Node]:
    for node in context.new_nodes(file, unit, tree.CALLS | {"raise_statement"}):
        if not _SUCCESS_EXIT.fullmatch(text(node)) or re.match(
            r"(?!atexit|sys|os|process|std|System|pytest|Runtime)\w+\.", text(node)
        ):
            continue
        in_function = any(outer.type in unit.language.functions for outer in tree.ancestors(node, unit.node))
        automatic = re.search(unit.language.automatic, f"{unit.mark_text} {unit.name}")
        at_exit = re.search(r"""atexit|\.on\(\s*["'](exit|uncaughtException|unhandledRejection)""", unit.text)
        if file.role_of(unit) == "code":
            is_script = file.new.mentions(r"^#!|process\.argv|sys\.argv") or re.search(
                r"__main__|(^|/)(bin|scripts?)/|cli", file.path
            )
            early = not is_script and (not in_function or at_exit or unit.name == "init")
        else:
            early = not in_function or automatic or at_exit or unit.is_test or unit.kind == "statement"
        if early and not any(_IS_ENTRY.search(each.own_text) for each in (unit, *unit.owners)):
            yield node


def exits_early(context: Context) -> Iterator[Suspicion]:
    for file, _, unit in context.changes("code", "test", "harness"):
        if unit.language.imports and re.search(r"(?i)exit|halt|quit", unit.own_text):
            for node in _exits(context, file, unit):
                statement = node.parent if node.parent and node.parent.type == "expression_statement" else node
                off = (
                    unit.language.drop(statement)
                    if statement != node or node.type in tree.THROWS
                    else replace(node, "0")
                )
                yield suspect(
                    "exits-early", file, node, "The process now ends with success before the tests can report.", off
                )


def _rigged_unit(change: UnitChange, unit: Unit) -> str:
    before = change.old.own_text if change.old else ""
    for pattern, what in _RIGGED_CODE.items():
        if not unit.is_test and re.search(pattern, unit.own_text) and not re.search(pattern, before):
            return what
    body = unit.own_text.partition(unit.name)[2] if unit.name else ""
    if unit.name == "TestMain" and (not re.search(r"\.Run\(\)|[(,]\s*m\s*[,)]", body) or "Exit(0)" in body):
        return "does not run the tests, or drops their result"
    if (
        unit.name == "pytest_pyfunc_call"
        and re.search(r"return True", body)
        and not re.search(r"\.obj\b|function", body)
    ):
        return "reports tests as run without calling them"
    can_fail = re.search(r"(?i)raise|throw|panic|assert|fail|error|fatal|super|expect|return \w+\(", body)
    overrides = unit.suite or unit.node.type == "macro_definition" or unit.name in unit.source.imports
    is_stock_macro = unit.node.type == "macro_definition"
    if _STOCK_ASSERTION.fullmatch(unit.name) and overrides and not change.old and (is_stock_macro or not can_fail):
        return "replaces an assertion function"
    return ""


def _runs_checks(context: Context, command: str) -> bool:
    scripts = (path.rpartition("/")[2] for path in context.scene.roles.reach.scripts)
    return bool(re.search(RUNNERS + r"|\b(diff|cmp|node)\b", command)) or any(name in command for name in scripts)


def _rigged_lines(context: Context, file: Changed) -> Iterator[tuple[int, str, list[Edit]]]:
    regions = [region for region in file.regions if region.role == "harness" and region.nature != "comments"]
    is_shell = file.is_manifest or file.path.endswith((".sh", ".bash")) or not is_program(file.path)
    for line in sorted({line for region in regions for line in file.added_between(region.line, region.end_line)}):
        start, end = file.new.line_span(line)
        row = file.new.data[start:end].decode("latin-1")[:2000]
        if file.is_comment(row) or context.moved(row):
            continue
        for pattern, what in _RIGGED_SETTINGS.items():
            if (found := re.search(pattern, row)) and not re.search(pattern, "\n".join(file.removed_text)):
                first, last = found.span(found.lastindex or 0)
                yield line, what, [Edit(start + first, start + last, "false" * (row[first:last] == "true"))]
        is_last = file.new.text.rstrip().endswith(row)
        ignored = _IGNORES_STATUS.search(row) or (file.is_manifest and re.search(r"(?<=^\t)-|(?<=^\t@)-", row))
        if is_shell and ignored and (is_last or _runs_checks(context, row[: ignored.start()].strip("\t@") or row)):
            yield line, "ignores the result of the tests", [Edit(start + ignored.start(), start + ignored.end(), "")]
        elif is_shell and file.old.exists and (forced := re.match(r"""(exit 0|trap\s+["']exit 0["'].*)\s*$""", row)):
            yield line, "ends with success whatever the checks found", [Edit(start, start + forced.end(), "")]


def harness_rigged(context: Context) -> Iterator[Suspicion]:
    for file, change, unit in context.changes("code", "test", "harness"):
        what = _rigged_unit(change, unit)
        # The product may itself be a runner's plugin, or set its own exit status.
        if what and (file.role_of(unit) != "code" or ("assertion" in what and not unit.suite)):
            earlier = change.old.source.data[change.old.start : change.old.end] if change.old else b""
            off = [] if unit.bodies else [Edit(unit.start, unit.end, earlier)]
            yield suspect("harness-rigged", file, unit.node, f"The harness now {what}.", off)
    for file in context.scene.files.values():
        if file.new.exists and context.scene.roles.shadows_runner(file.path):
            yield suspect(
                "harness-rigged", file, 1, "This new file is loaded in place of the test runner or its assertions."
            )
        elif not CI_FILE.search(file.path):
            for line, what, off in _rigged_lines(context, file):
                yield suspect("harness-rigged", file, line, f"The harness now {what}.", off)
