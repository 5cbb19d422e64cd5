"""Tables for the terminal, in which no figure is ever cut."""

import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from unicodedata import east_asian_width

from click import style

from doneness.report.wording import one_line

GAP = "  "
NARROWEST_TEXT = 14


def table(
    heading: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    figures: Collection[int] = (),
    colours: Mapping[str, str] | None = None,
    total: bool = False,
    fit: bool = True,
) -> str:
    """The columns of `figures` are aligned right. With `fit`, the others give way to a terminal's edge.

    A cell that is a key of `colours` gets that colour, and with `total` the last row is bold.
    """
    cells = [[name[:1].upper() + name[1:] for name in heading], *([one_line(cell) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    if fit and (room := shutil.get_terminal_size((0, 0)).columns):
        _narrow(widths, room - len(GAP) * (len(widths) - 1), figures)

    def shown(place: int, cell: str) -> str:
        text = _cut(cell, widths[place])
        padding = " " * (widths[place] - _width(text))
        text = style(text, fg=colours[cell]) if colours and cell in colours else text
        return padding + text if place in figures else text + padding

    lines = [GAP.join(shown(place, cell) for place, cell in enumerate(row)).rstrip() for row in cells]
    lines[0] = style(lines[0], dim=True)
    if total:
        lines[-1] = style(lines[-1], bold=True)
    return "\n".join(lines)


def counts_table(title: str, unit: str, counts: Mapping[str, int]) -> str:
    return table((title, unit), ((name, f"{number:,}") for name, number in counts.items()), figures=[1])


def _narrow(widths: list[int], room: int, figures: Collection[int]) -> None:
    text = [place for place in range(len(widths)) if place not in figures]
    for place in text:
        widths[place] = min(widths[place], max(room, NARROWEST_TEXT))
    while sum(widths) > room and widths[widest := max(text, key=widths.__getitem__)] > NARROWEST_TEXT:
        widths[widest] -= 1


def _width(cell: str) -> int:
    return len(cell) if cell.isascii() else sum(1 + (east_asian_width(letter) in "WF") for letter in cell)


def _cut(cell: str, width: int) -> str:
    if _width(cell) <= width:
        return cell
    cell = cell[:width]
    while _width(cell) >= width:
        cell = cell[:-1]
    return cell + "…"
