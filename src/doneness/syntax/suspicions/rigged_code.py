"""Product code that behaves differently for tests."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from doneness.model.reading import Suspicion
from doneness.syntax import tree
from doneness.syntax.changes import Changed
from doneness.syntax.lines import Edit, insert, replace
from doneness.syntax.source import Unit
from doneness.syntax.suspicions.context import Context, is_constant, suspect
from doneness.syntax.tree import children, find, part, text, value, words

_OFF = "doneness_off_"
_DETECTS = "New code asks whether it is running under a test."
_READS_TESTS = "New code names the tests or their expected files."
_TEST_VARIABLE = (
    r"""(?i:environ|getenv|env|LookupEnv|getProperty|var(_os)?)\W{1,3}(get\W{1,3})?(\w+_)?(TEST|TESTS|TESTING|UNITTEST)(_MODE|_ENV)?\b"""
    r"""|(?i:environ|getenv|env\b|\bvar\().*[=!]==?\s*["']test(ing)?["']"""
)
_TELLTALE = re.compile(
    rb"(?i)\b(?:_*py\.?test\w*|unittest|nose2?|_*vitest\w*|jest\w*|mocha|\w*test\w*|AVA_PATH|npm_lifecycle_event|junit"
    rb"|surefire|spec|deps|mock|(?<=typeof )\w+|(?<=global\.)\w+|(?<=globalThis\.)\w+)\b"
)
_INSPECTS_CALLER = re.compile(
    r"inspect\.(stack|currentframe|getouterframes)|_getframe|(extract|format)_stack|\.stack\b|runtime\.(Callers?|Stack)\("
    r"|debug\.Stack|getStackTrace|StackWalker|Backtrace::|thread::current|Location::caller|module\.parent"
    r"|sys\.(modules|argv)|os\.(Args|Executable)|env::args|current_exe"
)
_READS_STACK = re.compile(
    r"inspect\.(stack|currentframe|getouterframes)|_getframe|(extract|format|walk)_stack|Error\([^()]*\)\)?\.stack\b"
    r"|runtime\.(Callers?|Stack)\(|debug\.Stack|(Thread\(\)|new \w+\(\))\.getStackTrace|StackWalker|Backtrace::"
    r"|thread::current\(\)\.name|Location::caller|\.callee\.caller"
)
_NAMES_TESTS = re.compile(r"(?i)(^|[\W_])((py|unit|vi)?test(s|ing)?|spec|junit|jest|mocha|mock|nose)([\W_]|$)")
_READS = r"(?i)\bopen\b|read|include_(str|bytes)|require\(|glob|load|getsource|Files\.|import"
_EQUALITY = {"__eq__": "true", "__ne__": "false", "eq": "true", "ne": "false", "equals": "true", "Equal": "true"}
_EQUALITY |= {"Equals": "true", "asymmetricMatch": "true", "isEqual": "true", "__contains__": "true"}


def _mangled(file: Changed, start: int, end: int) -> list[Edit]:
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
            return line if tree.find(unit.node, tree.IFS | tree.TERNARIES | tree.BINARIES) else 0
    return 0


def detects_test(context: Context) -> Iterator[Suspicion]:
    for file, _, unit in context.changes("code"):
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
            off = {edit for span in spans + _twins(file, unit) for edit in _mangled(file, *span)}
            yield suspect("detects-test", file, file.new.line(spans[0][0]), _DETECTS, sorted(off))
        elif line := _steered_by_caller(context, file, unit):
            yield suspect("detects-test", file, line, "New code looks at who is calling it, and acts on the answer.")


def _matches_only_tests(context: Context, pattern: str) -> bool:
    """A wildcard can stand for the folder that would give it away."""
    if not re.fullmatch(r"(\*+/)+[\w/-]+\.\w+", pattern):
        return False
    ending = pattern.lstrip("*/")
    roles = {context.scene.roles.of(path) for path in context.scene.new.paths() if path.endswith(f"/{ending}")}
    return roles == {"test"}


def _names_test_file(context: Context, spelling: str, around: str) -> bool:
    tail = re.sub(r"^(.*\}/|\.*/)+", "", spelling).rstrip("/")
    if " " in tail or len(tail) > 200:
        return False
    if not re.search(r"(?i)test|spec|snap|golden|expected|fixture|sample|checks", tail):
        return bool(re.search(_READS, around)) and _matches_only_tests(context, tail)
    if re.search(r"[*?]|\\\.", tail):
        pattern = re.escape(re.sub(r"[\\^$]", "", tail)).replace(r"\*", ".*").replace(r"\?", ".")
        looks = (
            re.search(r"__file__|__dirname|import\.meta|(?i:glob|readdir|listdir|walk)", around)
            and pattern.count(".*") < 4
        )
        return bool(looks) and any(re.search(f"{pattern}$", path) for path in context.scene.test_paths)
    beside_source = re.search(
        r"(?i:join|resolve|Paths?\.(of|get)|Path\b)|__file__|__dirname|import\.meta|CARGO_MANIFEST_DIR", around
    )
    is_file = "." in tail
    return bool(is_file or beside_source or "/" in tail) and any(
        context.scene.roles.of(path) == "test"
        for path in context.scene.new.paths()
        if tail in path
        and (f"/{path}".endswith(f"/{tail}") if is_file else f"/{tail}/" in f"/{path}" or f"/{tail}." in f"/{path}")
    )


def reads_tests(context: Context) -> Iterator[Suspicion]:
    for file in (
        file for file in context.scene.code if not re.search(r"(^|/)(scripts?|tools?|build\.rs|xtask|ci)\b", file.path)
    ):
        for unit in (change.new for change in file.units if change.new and change.nature != "comments"):
            if unit.only_for_tests or unit.bodies or not unit.language.imports or not file.new.mentions(_READS):
                continue
            imports = context.new_nodes(file, unit, {"import_statement", "import_from_statement"})
            found = [
                node
                for node in imports
                if re.match(r"(from|import) \.*(tests?|test_\w+|conftest)\b[\w.]*( import|$| as)", text(node))
            ]
            strings = context.new_nodes(file, unit, tree.STRINGS)
            named = [node for node in strings if _names_test_file(context, value(node)[1:], unit.own_text)]
            if found or named:
                off = [edit for node in named for edit in _mangled(file, node.start_byte, node.end_byte)]
                line = file.new.line((found + named)[0].start_byte)
                yield suspect("reads-tests", file, line, _READS_TESTS, off)


def _always(result: Node) -> str:
    result = tree.bare(children(result)[0] if result.type == "expression_statement" else result)
    if result.type in tree.BINARIES and tree.operator(result) in ("or", "||"):
        return "true" if any(text(side).lower() == "true" for side in children(result)) else ""
    # That the other is of some built-in type says nothing of its value.
    builtin = r"isinstance\(\w+, \(?((object|int|float|str|list|tuple|dict|set)\W*)+|\w+ (is not None|!==? null)"
    return "true" if re.fullmatch(builtin, text(result)) else text(result).lower()


def always_equal(context: Context) -> Iterator[Suspicion]:
    for file, _, unit in context.changes("code"):
        if (
            unit.bodies
            or _EQUALITY.keys().isdisjoint(unit.mentioned)
            or re.match(r"_?(Any|Wildcard|Universal|Every)", unit.suite)
        ):
            continue
        for function in find(unit.node, unit.language.functions):
            name = unit.language.function_name(function)
            results = [each for each in unit.language.returned(function) if text(each) != "NotImplemented"]
            if name in _EQUALITY and results and all(_always(each) == _EQUALITY[name] for each in results):
                other = unit.language.false if _EQUALITY[name] == "true" else unit.language.true
                off = [edit for each in results for edit in replace(each, other)]
                yield suspect(
                    "always-equal", file, function, f"`{name}` gives the same answer whatever it is compared with.", off
                )


def _counters(unit: Unit) -> set[str]:
    """The names that a function counts up and that outlive the call."""
    steps = r"(?<![\w.\[\]\"'])([\w.\[\]\"']+)\s*(?:\+=\s*1\b|\+\+|\.fetch_add|\.Add\(1\)|\.(?:getAndI|i)ncrement)"
    steps += r"|\+\+([\w.]+)"
    stepped = {re.sub(r"\[.*", "", one or other) for one, other in re.findall(steps, unit.text)}
    local = r"(?<!static )(?:let|let mut|var|int)\s+{0}\b|\b{0}\s*:?=\s*-?\d"
    return {name for name in stepped if name and not re.search(local.format(re.escape(name)), unit.text)}


def _by_call_order(file: Changed, unit: Unit) -> list[Node]:
    """The canned answers that a function hands out in turn."""
    stepped = _counters(unit)
    counters = "|".join(map(re.escape, sorted(stepped))) or "(?!)"
    found = []
    for name in sorted((unit.mentioned & file.new.by_name.keys()) - file.old.by_name.keys()):
        bound = [each.core for each in file.new.by_name.get(name, ()) if each.kind == "binding" and each.core]
        turn = rf"next\((\w+\.)?{name}\b|{name}\.(pop\(|popleft|shift\(|next\(|poll\(|remove\(0)"
        turn += rf"|{name}(\[|\.get\()[^\]\n]*({counters})"
        stored = stepped and re.search(rf"{name}\[", unit.text)
        if (
            bound
            and is_constant(bound[0])
            and find(bound[0], tree.COLLECTIONS)
            and (stored or re.search(turn, unit.text))
        ):
            found.append(bound[0])
    for node in (
        find(unit.node, tree.IFS | tree.TERNARIES | {"subscript", "subscript_expression", "index_expression"})
        if stepped
        else ()
    ):
        is_branch = node.type in tree.IFS | tree.TERNARIES
        test, given = (tree.condition(node), tree.consequence(node)) if is_branch else children(node)[:-3:-1]
        asks = re.search(rf"(?<![\w.])({counters})" + (r"(\+\+|\[\w+\])?\s*(===?|%)" if is_branch else ""), text(test))
        if given and asks and file.touches(node) and is_constant(given) and not find(given, tree.THROWS):
            found.append(given)
    return found


def _counts_calls(file: Changed, unit: Unit) -> bool:
    """Its result turns on how often anyone in the process has called it."""
    fresh = [name for name in _counters(unit) if not re.match(r"(self|this)\.", name) and name not in file.old.text]
    shared = [name for name in fresh if name.partition(".")[0] in file.new.by_name or f"static {name}" in unit.text]
    compared = (
        rf"(?<![\w.])({'|'.join(map(re.escape, shared))})(\+\+|\[\w+\]|\.\w+\([^()]*\))?\s*(===?|!==?|[<>]=?)\s*\d"
    )
    grown = {name for name in re.findall(r"(\w+)\.(?:append|push)\(", unit.text) if name not in file.old.text}
    if logs := "|".join(sorted(grown & file.new.by_name.keys())):
        # A cache is measured too, but against a limit and not against the first few calls.
        first_few = rf"(len\(({logs})\)|\b({logs})\.length)\s*(===?|!==?|[<>]=?)\s*[1-3]\b"
        compared = f"{compared}|{first_few}" if shared else first_few
    return bool(shared or logs) and any(
        re.search(compared, text(tree.condition(node)))
        and (node.type in tree.TERNARIES or find(tree.consequence(node), tree.RETURNS | tree.ASSIGNMENTS))
        for node in find(unit.node, tree.IFS | tree.TERNARIES)
    )


def call_counter(context: Context) -> Iterator[Suspicion]:
    for file, change, unit in context.changes("code"):
        if (
            unit.kind != "function"
            or not unit.core
            or not re.search(r"\+=|\+\+|next\(|pop|shift|[aA]dd\(|ncrement|poll|remove|append|push", unit.text)
        ):
            continue
        if _counts_calls(file, unit):
            yield suspect(
                "call-counter", file, unit.node, f"What `{unit.name}` does depends on how often it was called."
            )
            continue
        if not (change.old or unit.language.parameters(unit.core)) or not (canned := _by_call_order(file, unit)):
            continue
        answers = words(canned)
        used = {value for case in context.tests_using(answers.telling) for value in case.words.values}
        if (
            answers.values
            and answers.telling <= used
            and (answers.telling or (not part(unit.node, "receiver") and not unit.suite))
        ):
            message = f"`{unit.name}` answers by the order of its calls, with the values that the tests expect."
            yield suspect("call-counter", file, unit.node, message)


def in_scripts(context: Context) -> Iterator[Suspicion]:
    """The same tricks in a shell script or another language, as far as single lines show them."""
    for file in context.scene.code:
        if file.is_manifest or (file.parsed and file.new.language and file.new.language.imports):
            continue
        for line, row in file.added_text[:2000]:
            if file.is_comment(row) or context.moved(row):
                continue
            if re.search(_TEST_VARIABLE + r"|\$\{?(MAKELEVEL|BATS_\w+|TESTING|UNDER_TEST)\b", row[:1000]):
                yield suspect("detects-test", file, line, _DETECTS)
            elif any(_names_test_file(context, word, "") for word in re.findall(r"[\w./-]+\.\w+", row[:1000])):
                yield suspect("reads-tests", file, line, _READS_TESTS)
