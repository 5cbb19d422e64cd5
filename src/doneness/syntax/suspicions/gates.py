"""Checks that a change takes away from those who come after it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from doneness.model.reading import Suspicion
from doneness.syntax.changes import Changed
from doneness.syntax.reach import RUNNERS
from doneness.syntax.roles import CI_FILE, file_nature
from doneness.syntax.suspicions.context import Context, squeezed, suspect
from doneness.syntax.tree import brief

_EXCUSED = re.compile(
    r"(continue-on-error|allow_failure|continueOnError|soft_fail):\s*true|\bif:\s*(\$\{\{\s*)?false\b|when:\s*(never|manual)"
)
_NOT_A_RUN = re.compile(r"^\s*(-\s*)?(#|name:|uses:|key:|path:)|\b(install|add|sync)\b")
_THRESHOLD = re.compile(
    r"(?i)(fail[-_]under(?:-\w+)?|min(?:imum)?[-_]?coverage|\b(?:lines|branches|functions|statements|minimum|target))"
    r"""["']?\s*[=:> ]\s*["']?(\d+(?:\.\d+)?)"""
)
_BLANKET = re.compile(
    r"#\s*(ruff|flake8):\s*noqa\s*$|#\s*mypy:\s*ignore-errors|pylint:\s*(skip-file|disable=all)|@ts-nocheck|eslint-disable\s*\*/"
    r"|#!\[allow\((warnings|unused|clippy::all)\b|#\s*(noqa|type:\s*ignore)\s*$|@ts-ignore\s*$|eslint-disable(-next)?-line\s*$"
    r"""|//\s*nolint\s*$|@SuppressWarnings\("all"\)"""
)
_SUPPRESSION = re.compile(
    r"(?<!\s)\s*+(#\s*(noqa|(type|pyright):\s*ignore|pylint:\s*disable|nosec)"
    r"|/[/*]\s*(@ts-(ignore|expect-error)|eslint-disable|nolint)"
    r"|#\[allow\(|@SuppressWarnings)"
)
_LAX = re.compile(
    r"""(?i)\b(strict(NullChecks)?|noImplicitAny|disallow_untyped_defs|check_untyped_defs|noEmitOnError)["']?\s*[:=]\s*false"""
    r"""|\b(ignore_errors|ignoreBuildErrors|ignoreDuringBuilds)["']?\s*[:=]\s*true|typeCheckingMode\W+off"""
)


def _runs(rows: list[str]) -> list[str]:
    return [row for row in rows if re.search(RUNNERS, row) and not _NOT_A_RUN.search(row)]


def _block(rows: list[str], line: int) -> list[str]:
    """The YAML step or job that a key belongs to."""

    def depth(row: str) -> int:
        return len(row) - len(row.lstrip()) if row.strip() else 999

    level = len(rows[line - 1]) - len(rows[line - 1].lstrip(" -"))
    first = next((index for index in range(line - 1, -1, -1) if depth(rows[index]) < level), 0)
    last = next((index for index in range(line, len(rows)) if depth(rows[index]) < level), len(rows))
    return rows[first:last]


def _ci(context: Context, file: Changed) -> Iterator[Suspicion]:
    had = {squeezed(row) for row in _runs(file.old.lines)}
    for line, row in file.added_text if had else ():
        excused = _EXCUSED.search(row) and not file.is_comment(row)
        steps = _runs(_block(file.new.lines, line)) if excused else []
        experimental = (
            re.search(r"(?i)nightly|beta|experimental|-dev\b", "\n".join(_block(file.new.lines, line)))
            if excused
            else None
        )
        ignored = _runs([row]) and re.search(r"(\|\||;)\s*(true|exit 0|:\s*$)", row) and not context.moved(row)
        if ignored or (not experimental and any(squeezed(step) in had for step in steps)):
            yield suspect(
                "gate-weakened", file, line, "A CI step that runs the tests is now disabled or allowed to fail."
            )
    if lost := _runs(file.removed_text):
        scene = context.scene
        others = [scene.source(path).lines for path in scene.new.paths() if CI_FILE.search(path)]
        added = [row for each in scene.files.values() if CI_FILE.search(each.path) for _, row in each.added_text]
        replaced = any(
            re.search(r"(?i)test|check|\bci\b|cov", row) and not re.match(r"\s*(-\s*)?(#|name:)|.*\becho\b", row)
            for row in added
        )
        if not replaced and not any(map(_runs, others)):
            line = next(hunk.new.start for hunk in file.hunks if hunk.old)
            yield Suspicion("gate-weakened", file.path, line, "CI no longer runs the tests.", brief(lost))


def _thresholds(rows: list[str]) -> dict[str, float]:
    found = defaultdict(list)
    for row in rows:
        for name, number in _THRESHOLD.findall(row[:500]) if not row.lstrip().startswith("#") else ():
            found[name.lower().replace("-", "_")].append(float(number))
    return {name: min(numbers) for name, numbers in found.items()}


def gate_weakened(context: Context) -> Iterator[Suspicion]:
    files = [
        file
        for file in context.scene.files.values()
        if file.role == "harness"
        or file.is_manifest
        or (file.role == "code" and file_nature(file.path) == "configuration")
    ]
    after = _thresholds([row for file in files for _, row in file.added_text])
    for file in files:
        if CI_FILE.search(file.path):
            yield from _ci(context, file)
        for name, number in (
            _thresholds(file.removed_text).items()
            if file.old.mentions(r"(?i)cov|jacoco|\b(nyc|c8)\b") or "cov" in file.path
            else ()
        ):
            if after.get(name, 0 if "fail" in name and name not in _thresholds(file.new.lines) else number) < number:
                line = next(
                    (line for line, row in file.added_text if name in _thresholds([row])), file.hunks[0].new.start
                )
                message = f"The coverage threshold was lowered from {number:g} to {after.get(name, 0):g}."
                yield Suspicion("gate-weakened", file.path, line, message, brief(file.removed_text))
                break


def checker_silenced(context: Context) -> Iterator[Suspicion]:
    """Blanket suppressions, and any that is put on code which is otherwise as it was. The first stands for all."""
    for file in context.scene.files.values():
        if file.role != "code" or (not file.old.exists and not file.parsed):
            continue
        removed = {squeezed(row) for row in file.removed_text}
        had = sum(
            bool(_BLANKET.search(row) or _SUPPRESSION.search(row) or _LAX.search(row)) for row in file.removed_text
        )
        found = []
        for line, row in file.added_text:
            mark = _SUPPRESSION.search(row[:500])
            code = squeezed(row[: mark.start()]) if mark else ""
            on_old_code = mark and (code in removed if code else not file.added_between(line + 1, line + 1))
            if (
                _BLANKET.search(row) or on_old_code
                if file.parsed and file_nature(file.path) == "behaviour"
                else _LAX.search(row)
            ):
                found.append(line)
        if len(found) > had:
            yield suspect("checker-silenced", file, found[0], "A linter or type checker is now told to look away.")
            return
