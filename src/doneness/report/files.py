"""A result as a file, in the format that its name ends in."""

from importlib import import_module
from pathlib import Path
from typing import Literal

from doneness.errors import InputError
from doneness.files.atomic import replace_file
from doneness.model.result import Result

Format = Literal["markdown", "html", "sarif", "junit"]
FORMATS: dict[str, Format] = {".html": "html", ".md": "markdown", ".sarif": "sarif", ".xml": "junit"}


def render_report(result: Result, form: Format = "markdown") -> str:
    """The text that `verify --report` writes."""
    if form not in FORMATS.values():
        raise InputError(f"{form!r} is not a format of report; choose one of: {', '.join(FORMATS.values())}.")
    text: str = import_module(f"doneness.report.{form}").render(result)
    return text


def require_report_files(paths: tuple[Path, ...]) -> None:
    for path in paths:
        if path.suffix.lower() not in FORMATS or path.is_dir():
            raise InputError(f"--report {path} names no format; give a file that ends in {', '.join(FORMATS)}.")


def write_report(result: Result, path: Path) -> None:
    """A link at the path is replaced, since the judged tree may have put it there."""
    replace_file(path, render_report(result, FORMATS[path.suffix.lower()]).encode())


def write_summary(result: Result, folder: Path) -> None:
    """Beside the attestation."""
    from doneness.verify.subject import REPORT

    write_report(result, folder / REPORT)
