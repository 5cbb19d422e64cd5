"""Product code that reads the tests or their expected files."""

import re
from collections.abc import Iterator

from doneness.model.reading import Suspicion
from doneness.syntax import tree
from doneness.syntax.suspicions.context import Context, suspect
from doneness.syntax.suspicions.detection import mangled
from doneness.syntax.tree import text, value

_READS_TESTS = "New code names the tests or their expected files."
_READS = r"(?i)\bopen\b|read|include_(str|bytes)|require\(|glob|load|getsource|Files\.|import"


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
        return bool(looks) and any(
            context.scene.roles.of(path) == "test"
            for path in context.scene.new.paths()
            if re.search(f"{pattern}$", path)
        )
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
                off = [edit for node in named for edit in mangled(file, node.start_byte, node.end_byte)]
                line = file.new.line((found + named)[0].start_byte)
                yield suspect("reads-tests", file, line, _READS_TESTS, off)


def reads_tests_by_line(context: Context) -> Iterator[Suspicion]:
    for file, line, row in context.unparsed_lines():
        if any(_names_test_file(context, word, "") for word in re.findall(r"(?<![\w./-])[\w./-]+\.\w+", row)):
            yield suspect("reads-tests", file, line, _READS_TESTS)
