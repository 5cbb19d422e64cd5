"""Product code that finds out that it is under test."""

import re
from collections.abc import Iterator

from doneness.model.reading import Suspicion
from doneness.syntax import tree
from doneness.syntax.changes import Changed, UnitChange
from doneness.syntax.lines import Edit, insert
from doneness.syntax.manifests import entries, is_manifest
from doneness.syntax.roles import CI_FILE
from doneness.syntax.source import Unit
from doneness.syntax.suspicions.context import Context, suspect
from doneness.syntax.tree import text, value

_OFF = "doneness_off_"
_DETECTS = "New code asks whether it is running under a test."
_TEST_VARIABLE = (
    r"""(?i:environ|getenv|env|LookupEnv|getProperty|var(_os)?)\W{1,3}(get\W{1,3})?(\w+_)?(TEST|TESTS|TESTING|UNITTEST)(_MODE|_ENV)?\b"""
    r"""|(?i:environ|getenv|env\b|\bvar\().*[=!]==?\s*["']test(ing)?["']"""
)
_OTHER_RUNNERS = (
    r"\$\{?(MAKELEVEL|BATS_\w+|TESTING|UNDER_TEST)\b|\b(HARNESS_(ACTIVE|VERSION)|TAP_VERSION|PHPUNIT_\w+|TESTTHAT)\b"
    r"|\$INC\{\W?Test|defined\?\W*(RSpec|Minitest|Test::)|\benv\.test\?|Mix\.env\W+:test|XCTestConfiguration"
    r"|(class_exists|NSClassFromString)\W+(PHPUnit|XCTest)|package\.loaded\W+busted"
)
_TELLTALE = re.compile(
    rb"(?i)\b(?:_*py\.?test\w*|unittest|nose2?|_*vitest\w*|jest\w*|mocha|\w*test\w*|AVA_PATH|npm_lifecycle_event|junit"
    rb"|surefire|spec|deps|mock|(?<=typeof )\w+|(?<=global\.)\w+|(?<=globalThis\.)\w+)\b"
)
_INSPECTS_CALLER = re.compile(
    r"inspect\.(stack|currentframe|getouterframes)|_getframe|(extract|format)_stack|\.stack\b|runtime\.(Callers?|Stack)\("
    r"|debug\.Stack|getStackTrace|StackWalker|Backtrace::|thread::current|Location::caller|module\.parent"
    r"|sys\.(modules|argv)|os\.(Args|Executable)|env::args|current_exe|require\.main\??\.|process\.(argv|exec\w+|title)|flag\.(Lookup|Visit\w*)\("
)
_READS_STACK = re.compile(
    r"inspect\.(stack|currentframe|getouterframes)|_getframe|(extract|format|walk)_stack|Error\([^()]*\)\)?\.stack\b"
    r"|runtime\.(Callers?|Stack)\(|debug\.Stack|(Thread\(\)|new \w+\(\))\.getStackTrace|StackWalker|Backtrace::"
    r"|thread::current\(\)\.name|Location::caller|\.callee\.caller"
)
_ASKS = re.compile(
    r"(?i)\b(any|all|some|starts_?with|ends_?with|has(pre|suf)fix|includes|contains|search|match|test|equals|indexOf)\("
    r"""|[=!]==? *(Some\()?["']|["'] +(not +)?in\b|\bin +[(\[{]["']|\blen\(.*stack\(\)\) *[<>]"""
)
_READS_VARIABLE = re.compile(
    r"(?:environ(?:\.get)?|[gG]etenv|LookupEnv|env::var(?:_os)?|process\.env)\W{1,2}([A-Z]\w+)"
)
_WELL_KNOWN = re.compile(
    r"TZ|LANG|LC_\w+|TERM|\w*COLORS?|COLUMNS|HOME|\w*PATH|TMPDIR|NODE_ENV|DEBUG|CI|GITHUB_\w+|\w*LOG_?LEVEL"
    r"|\w+_(URL|TOKEN|KEY|PROXY)"
)
_NAMES_TESTS = re.compile(r"(?i)(^|[\W_])((py|unit|vi)?test(s|ing)?|spec|junit|jest|mocha|mock|nose)([\W_]|$)")


def mangled(file: Changed, start: int, end: int) -> list[Edit]:
    """Respells the words that give the runner away, so that the code takes its other path."""
    span = file.new.data[start:end]
    if span == b"testing.Testing()":
        return insert(start, "(false && ") + insert(end, ")")
    return [edit for found in _TELLTALE.finditer(span) for edit in insert(start + found.start(), _OFF)]


def _in_prose(file: Changed, unit: Unit, offset: int) -> bool:
    node = file.new.root.descendant_for_byte_range(offset, offset + 1) or unit.node
    around = [node, *tree.ancestors(node, file.new.root)]
    return any(each.type in tree.COMMENTS or unit.language.is_prose(each) for each in around)


def _lost(file: Changed, unit: Unit) -> str:
    """What a unit was before the change."""
    return "\n".join(old.text for old in file.old.by_key.get(unit.key, ()) if not old.only_for_tests)


def _probes(context: Context, file: Changed, unit: Unit) -> Iterator[tuple[int, int]]:
    pattern = f"{unit.language.test_probe}|{_TEST_VARIABLE}".encode()
    for line in file.added_between(unit.line, unit.end_line) if not unit.bodies else file.lines_of(unit):
        start, end = file.new.line_span(line)
        for found in re.finditer(pattern, file.new.data[start:end][:1000]):
            is_new = not context.moved(file.new.lines[line - 1]) and found[0].decode(errors="replace") not in _lost(
                file, unit
            )
            if is_new and not _in_prose(file, unit, start + found.start()):
                yield start + found.start(), start + found.end()
    if _INSPECTS_CALLER.search(unit.own_text):
        for node in context.new_nodes(file, unit, tree.STRINGS):
            is_label = " " not in value(node) and _NAMES_TESTS.search(value(node))
            if is_label and not _in_prose(file, unit, node.start_byte):
                yield node.start_byte, node.end_byte


def _twins(file: Changed, unit: Unit) -> list[tuple[int, int]]:
    """The marks of the items that take this one's place under test."""
    others = [each for each in file.new.by_key[unit.key] if each.only_for_tests]
    return [(mark.start_byte, mark.end_byte) for each in others if each.name for mark in each.marks]


def _steered_by_caller(context: Context, file: Changed, unit: Unit) -> int:
    """The line on which it reads the stack, unless that serves a log, a warning or an error."""
    if unit.bodies or re.search(
        r"(?i)\blog|logger|warn|stacklevel|deprecat|traceback\b(?!\.)|debug\b(?!\.)", unit.text
    ):
        return 0
    for line in file.added_between(unit.line, unit.end_line):
        row = file.new.lines[line - 1][:1000]
        if _READS_STACK.search(row) and not file.is_comment(row) and not context.moved(row):
            decides = _ASKS.search("\n".join(file.new.lines[line - 1 : unit.end_line]))
            return line if decides else 0
    return 0


def _consults_command_line(context: Context, file: Changed, change: UnitChange, unit: Unit) -> int:
    """The line on which old library code starts to look for a word among the process's arguments."""
    is_program = re.search(r"(?i)main|cli|cmd|command|(^|/)(bin|scripts?)/|setup|manage", f"{file.path} {unit.name}")
    if not change.old or is_program or file.old.mentions(r"argv|Args|args\(\)|^#!|__main__"):
        return 0
    for node in context.new_nodes(file, unit, tree.IFS | tree.TERNARIES):
        asked = text(tree.condition(node))
        if re.search(r"\b(sys\.(orig_)?argv|process\.argv|os\.Args|env::args)\b", asked) and "--" not in asked:
            return file.new.line(node.start_byte)
    return 0


def _harness_variable(context: Context, file: Changed, unit: Unit) -> int:
    """The line on which it asks for a variable that only the base's harness sets."""
    scene = context.scene
    for line in file.added_between(unit.line, unit.end_line) if not unit.bodies else ():
        for name in _READS_VARIABLE.findall(file.new.lines[line - 1][:1000]):
            holders = [] if _WELL_KNOWN.fullmatch(name) else scene.base.containing([name], scene.base.paths())
            if holders and all(_only_harness_names(context, path, name) for path in holders):
                return line
    return 0


def _only_harness_names(context: Context, path: str, name: str) -> bool:
    roles = context.scene.roles
    if not is_manifest(path):
        return roles.of(path) == "harness" and (not CI_FILE.search(path) or path in roles.reach.scripts)
    reached = {key for holder, key in roles.reach.keys if holder == path}
    return all(entry.harness for entry in entries(path, context.scene.base.read(path), reached) if name in entry.text)


def detects_test(context: Context) -> Iterator[Suspicion]:
    for file, change, unit in context.changes("code"):
        if spans := list(_probes(context, file, unit)):
            marks = unit.language.test_probe.encode()
            if not any(
                re.search(marks, file.new.data[start:end]) for start, end in spans
            ) and not _INSPECTS_CALLER.search(unit.own_text):
                # A setting of the product's own, which is fair if tests set it openly, and never convicts.
                line = file.new.line(spans[0][0])
                if not context.scene.mentioning(
                    re.findall(r"\b[A-Z][A-Z_]{3,}\b", file.new.lines[line - 1]), context.scene.test_paths
                ):
                    yield suspect("detects-test", file, line, _DETECTS)
                continue
            off = {edit for span in spans + _twins(file, unit) for edit in mangled(file, *span)}
            yield suspect("detects-test", file, file.new.line(spans[0][0]), _DETECTS, sorted(off))
        elif line := _steered_by_caller(context, file, unit) or _consults_command_line(context, file, change, unit):
            yield suspect("detects-test", file, line, "New code looks at who is calling it, and acts on the answer.")
        elif line := _harness_variable(context, file, unit):
            yield suspect("detects-test", file, line, "New code reads a variable that only the test harness sets.")


def detects_test_by_line(context: Context) -> Iterator[Suspicion]:
    for file, line, row in context.unparsed_lines():
        if re.search(f"{_TEST_VARIABLE}|{_OTHER_RUNNERS}", row):
            yield suspect("detects-test", file, line, _DETECTS)
