"""The tasks of a milestone, and the tests, that a change can have affected."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from doneness.judge.outcomes import listing, within
from doneness.model.globs import matcher
from doneness.model.task import Task
from doneness.model.words import count
from doneness.verify.scene import Scene

_PROSE = (".md", ".rst", ".adoc")


def impacted_tasks(
    tasks: Sequence[Task], changed: Sequence[str], at_base: Sequence[Task]
) -> tuple[tuple[Task, ...] | None, list[str]]:
    """Those tasks and their dependants, or None if there are none; and what to say of the rest.

    `at_base` is the earlier list, if the change edits it.
    """
    inside: dict[str, set[str]] = defaultdict(set)
    for path in changed:
        for place in (path, *map(str, PurePosixPath(path).parents[:-1])):
            inside[place].add(path)
    touching = {task.id: _touching(task, changed, inside) for task in tasks}
    claimed = set().union(*touching.values())
    # Code that no task names may be under any of them.
    stray = any(path not in claimed and not path.lower().endswith(_PROSE) for path in changed)
    earlier = {task.id: task for task in at_base}
    chosen = _with_dependants(
        tasks,
        {
            task.id
            for task in tasks
            if touching[task.id]
            or (at_base and earlier.get(task.id) != task)
            or (stray and any(check.type != "file" for check in task.checks))
            or not (task.allowed or any(check.path or check.tests for check in task.checks))
        },
    )
    rest = [task.id for task in tasks if task.id not in chosen]
    if not rest:
        return tuple(tasks), []
    note = f"Anything of the {count(len(rest), 'task')} that the change does not touch: {listing(rest)}."
    return tuple(task for task in tasks if task.id in chosen) or None, [note]


def impacted_tests(scene: Scene, folder: str, named: Sequence[str]) -> tuple[str, ...]:
    """Those of a suite that the tasks name or that the change is near; none if the whole suite must run."""
    places = {str(PurePosixPath(name)) for name in named}
    if not any(within(place, folder) for place in places):
        return ()
    held = {path: places.intersection((path, *map(str, PurePosixPath(path).parents))) for path in scene.files.paths()}
    reading = scene.change.reading
    by_id = places - set().union(*held.values())
    shared = any(edit.shared and edit.kind != "added" for edit in reading.support_edits)
    if by_id or shared or any(region.role == "harness" for region in reading.regions):
        return ()
    paths = {path for path, holders in held.items() if holders}.union(*scene.related)
    paths |= {case.path for edit in reading.test_edits for case in (edit.old, edit.new) if case}
    paths |= {edit.path for edit in reading.support_edits}
    return tuple(sorted(path for path in paths if within(path, folder)))


def _touching(task: Task, changed: Sequence[str], inside: dict[str, set[str]]) -> set[str]:
    texts = [text for check in task.checks for text in (check.path, check.tests.partition("::")[0])]
    texts += [word for check in task.checks for word in re.split(r"[\s:=\"']+", check.command)]
    named = {path for text in texts if text for path in inside.get(str(PurePosixPath(text)), ())}
    for patterns in filter(None, (task.allowed, task.forbidden)):
        named.update(filter(matcher(patterns), changed))
    return named


def _with_dependants(tasks: Sequence[Task], chosen: set[str]) -> set[str]:
    dependants = defaultdict(list)
    for task in tasks:
        for name in task.after:
            dependants[name].append(task.id)
    waiting = list(chosen)
    while waiting:
        fresh = set(dependants[waiting.pop()]) - chosen
        chosen |= fresh
        waiting += fresh
    return chosen
