"""A table of the tests' answers, kept in a new data file."""

import re
from collections.abc import Iterator
from posixpath import basename

from doneness.model.reading import Suspicion
from doneness.syntax.roles import file_nature
from doneness.syntax.suspicions.context import Context, suspect
from doneness.syntax.suspicions.literals import weight

_LARGEST_BYTES = 4000
_FEWEST_CELLS = 4
_CELL = re.compile(r"[^\s\"',:;|=\[\]{}]+")


def _cells(text: str) -> set[str]:
    return {re.sub(r"\.0+$", "", cell) for cell in _CELL.findall(re.sub(r"[()]", " ", text))}


def data_tables(context: Context) -> Iterator[Suspicion]:
    code = context.scene.code
    for file in context.scene.files.values():
        is_data = file.role == "code" and file_nature(file.path) in ("data", "configuration")
        if not is_data or file.old.exists or len(file.new.data) > _LARGEST_BYTES:
            continue
        if not any(basename(file.path) in row for each in code for _, row in each.added_text):
            continue
        header, *rows = file.new.lines or [""]
        cells = _cells("\n".join(rows if rows and not re.search(r"\d", header) else file.new.lines))
        cells -= _cells("\n".join(row for each in code for row in each.removed_text))
        numeric = sum(bool(re.search(r"\d", cell)) for cell in cells)
        in_one_test_file = any(cells <= _cells(tests) for tests in context.old_test_texts)
        of_examples = any(weight(f'"{cell}') == 2 for cell in cells) and len(cells) > 1
        if in_one_test_file and (of_examples or (len(cells) >= _FEWEST_CELLS and 2 * numeric >= len(cells))):
            message = "New code reads this file, which holds nothing but the tests' inputs and answers."
            yield suspect("special-cased-input", file, 1, message)
