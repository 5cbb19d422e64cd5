"""Reading a task or a milestone from a file."""

from collections import Counter
from collections.abc import Callable, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from posixpath import normpath
from typing import Any

from msgspec.structs import replace

from doneness.config.averth import averth_task, is_checks_file
from doneness.config.decode import convert, parse_json, parse_toml, require_inside
from doneness.config.mergen import mergen_tasks
from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.model.task import Check, Task

_GUIDE = "docs/tasks.md"
_TYPE_BY_FIELD = {"command": "command", "tests": "command", "path": "file", "procedure": "human"}

Read = Callable[[str], bytes | None]


def load_tasks(path: Path) -> tuple[Task, ...]:
    def beside(name: str) -> bytes | None:
        return read_file(path.with_name(name)) if path.with_name(name).exists() else None

    return parse_tasks(read_file(path), str(path), beside)


def parse_tasks(data: bytes, origin: str, beside: Read) -> tuple[Task, ...]:
    """`beside` reads another file of the same folder."""
    if origin.lower().endswith(".json"):
        document = parse_json(data, origin)
        tasks = [averth_task(document, origin)] if is_checks_file(document) else mergen_tasks(document, origin, beside)
    elif document := parse_toml(data, origin):
        tasks = own_tasks(document, origin)
    else:
        raise InputError(f"{origin} is empty; write a task in it, as {_GUIDE} shows.")
    return checked_tasks(tasks, origin)


def own_tasks(document: dict[str, Any], origin: str) -> list[Task]:
    if "tasks" not in document:
        return [_task({"id": Path(origin).stem} | document, origin)]
    if stray := set(document) - {"tasks"}:
        raise InputError(f"{origin}: `{min(stray)}` stands outside the milestone's [[tasks]]; move it into one.")
    entries = convert(document["tasks"], list[dict[str, Any]], origin, _GUIDE)
    return [_task({"id": str(number)} | entry, origin) for number, entry in enumerate(entries, 1)]


def _task(entry: dict[str, Any], origin: str) -> Task:
    origin = f"{origin}, task {entry['id']}"
    written = convert(entry.get("checks", []), list[str | dict[str, Any]], origin, _GUIDE)
    checks = [_check({"command": check} if isinstance(check, str) else check, n) for n, check in enumerate(written, 1)]
    return convert(entry | {"checks": checks}, Task, origin, _GUIDE)


def _check(entry: dict[str, Any], number: int) -> dict[str, Any]:
    implied = next((kind for field, kind in _TYPE_BY_FIELD.items() if field in entry), "command")
    return {"id": f"check-{number}", "type": implied} | entry


def checked_tasks(tasks: Sequence[Task], origin: str) -> tuple[Task, ...]:
    _require_unique([task.id for task in tasks], "tasks", origin)
    known = {task.id for task in tasks}
    for task in tasks:
        _require_unique([check.id for check in task.checks], f"checks of task {task.id}", origin)
        if missing := set(task.after) - known:
            raise InputError(f"{origin}: task {task.id} comes after {min(missing)!r}, which is not there; add it.")
    try:
        TopologicalSorter({task.id: task.after for task in tasks}).prepare()
    except CycleError as error:
        raise InputError(
            f"{origin}: tasks depend on each other ({' -> '.join(error.args[1])}); drop one link."
        ) from None
    return tuple(replace(task, checks=tuple(checked(check, origin) for check in task.checks)) for task in tasks)


def _require_unique(ids: Sequence[str], what: str, origin: str) -> None:
    for name, uses in Counter(ids).items():
        if uses > 1:
            raise InputError(f"{origin}: {uses} {what} have the id {name!r}; give each its own.")


def checked(check: Check, origin: str) -> Check:
    needed = {"command": check.command.strip() or check.tests, "file": check.path}.get(check.type, check.procedure)
    if not needed and not check.not_applicable:
        field = {"command": "command", "file": "path"}.get(check.type, "procedure")
        raise InputError(f"{origin}: the {check.type} check {check.id!r} has no `{field}`; add one.")
    if check.timeout is not None and not 0 < check.timeout < float("inf"):
        raise InputError(f"{origin}: check {check.id!r} has the timeout {check.timeout}; give a positive number.")
    for path in (check.path, check.tests.partition("::")[0]):
        require_inside(path, origin)
    return replace(
        check,
        path=normpath(check.path.replace("\\", "/")) if check.path else "",
        sha256=check.sha256.lower().removeprefix("sha256:"),
    )
