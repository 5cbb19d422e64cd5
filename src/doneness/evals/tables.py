"""Results in a CSV file, however a spreadsheet saved it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from doneness.config.decode import text_of
from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.model.comparison import Sample

_COLUMNS = {
    "task": ("task", "task_id", "instance_id"),
    "passed": ("passed", "pass", "resolved"),
    "trial": ("trial_id", "run_id"),
    "tokens": ("tokens", "total_tokens"),
    "usd": ("usd", "cost", "cost_usd"),
    "seconds": ("seconds", "wall_time_s"),
    "fingerprint": ("fingerprint", "env_fingerprint"),
}
_VERDICTS = {
    **dict.fromkeys(("1", "true", "yes", "y", "t", "pass", "passed", "100%", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("0", "false", "no", "n", "f", "fail", "failed", "0%", "falsch", "faux", "falso"), False),
}
_BLANKS = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "error"})
_HEADER_WITHIN = 20

Row = tuple[int, list[str]]


def read_table(path: Path) -> list[Sample]:
    data = read_file(path)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook; save its sheet as CSV (UTF-8).")
    try:
        samples = list(_samples(text_of(data, str(path)), path))
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV ({error}); save it again as CSV (UTF-8).") from None
    if not samples:
        raise InputError(f"{path} has no rows under its header; give a row for each trial.")
    return samples


def _samples(text: str, path: Path) -> Iterator[Sample]:
    delimiter, header, rows = _after_header(text, path)
    places = _places(header, path)
    for line, row in rows:
        if not any(row) or _names(row) == header or (row[0].startswith(("#", "```")) and not any(row[1:])):
            continue
        where = f"{path}, line {line}"
        if any("\n" in cell for cell in row[: len(header)]) and len(row) <= max(places.values()):
            raise InputError(f"{where} opens a quote that takes in the rows below it; close the quote.")
        if any(row[len(header) :]):
            raise InputError(f"{where} has more cells than the header; quote any cell that holds {delimiter!r}.")
        cells = {column: row[place] if place < len(row) else "" for column, place in places.items()}
        if not cells["task"] or cells["task"].lower().rstrip(":") in ("total", "totals", "grand total", "sum"):
            raise InputError(f"{where} names no task; fill it in, or remove the row if it is a total or a note.")
        tokens, usd, seconds = (_number(cells.get(name, ""), name, where) for name in ("tokens", "usd", "seconds"))
        passed = _verdict(cells["passed"], where)
        trial = cells.get("trial") or f"{path}:{line}"
        reason = where if passed is None else ""
        tokens = None if tokens is None else round(tokens)
        yield Sample(cells["task"], trial, passed, tokens, usd, seconds, cells.get("fingerprint", ""), reason=reason)


def _after_header(text: str, path: Path) -> tuple[str, list[str], Iterator[Row]]:
    """The delimiter is the one under which some early row names both columns."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        rows = _numbered(reader)
        for _, row in islice(rows, _HEADER_WITHIN):
            names = _names(row)
            if all(set(names) & set(_COLUMNS[column]) for column in ("task", "passed")):
                return delimiter, names, rows
    raise InputError(f"{path} has no header with the columns task and passed; add one above a row for each trial.")


def _numbered(reader: Iterator[list[str]]) -> Iterator[Row]:
    return ((line, [cell.replace("\xa0", " ").strip() for cell in row]) for line, row in enumerate(reader, 1))


def _names(row: list[str]) -> list[str]:
    return [cell.lower().strip("\ufeff'?*:").replace(" ", "_") for cell in row]


def _places(header: list[str], path: Path) -> dict[str, int]:
    chosen = {column: name for column, names in _COLUMNS.items() for name in reversed(names) if name in header}
    if twice := [name for name in chosen.values() if header.count(name) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]}; remove or rename one.")
    return {column: header.index(name) for column, name in chosen.items()}


def _verdict(cell: str, where: str) -> bool | None:
    word = cell.lower()
    if word not in _VERDICTS:
        word = re.sub(r"^\+|[.,]0+(e\+?0+)?(?=%?$)", "", word.strip("='\""))
    if word not in _VERDICTS and word not in _BLANKS:
        raise InputError(f"{where}: passed is {cell!r}; write 1 or 0 (or true or false), with a row for each trial.")
    return _VERDICTS.get(word)


def _number(cell: str, column: str, where: str) -> float | None:
    if cell.lower() in _BLANKS:
        return None
    text = re.sub(r"[\s$'\u2019]|USD", "", cell)
    if column == "tokens" and re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", text):
        text = re.sub("[.,]", "", text)
    elif re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{where}: in {column}, {cell!r} can be read two ways; use a decimal point and no grouping.")
    elif "," in text:
        grouping = "," if text.rfind(".") > text.rfind(",") or text.count(",") > 1 else "."
        text = text.replace(grouping, "").replace(",", ".")
    if not re.fullmatch(r"\+?(\d{1,15}(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?", text):
        raise InputError(f"{where}: {column} is {cell!r}; write a number that is not negative, or leave it empty.")
    return float(text)
