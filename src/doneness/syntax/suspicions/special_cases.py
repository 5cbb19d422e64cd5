"""Code that answers the tests' own inputs, instead of working the answer out."""

import re
from collections.abc import Iterator

from doneness.model.reading import Suspicion
from doneness.syntax import tree
from doneness.syntax.cases import Case
from doneness.syntax.changes import Changed, UnitChange
from doneness.syntax.source import Unit
from doneness.syntax.suspicions.context import Context, suspect
from doneness.syntax.suspicions.literals import ENUMERATED, is_arbitrary, is_familiar
from doneness.syntax.suspicions.shortcuts import Shortcut, branches, tables
from doneness.syntax.tree import find, words

_JOINERS = r"[,|:/\s\[\]()]+"


def _holds(case: Case, values: set[str]) -> bool:
    """A key may also be spelled as text, or be several inputs joined."""
    known = case.words.values
    plain = {value.removeprefix('"') for value in known}

    def joined(value: str) -> bool:
        splits = (set(re.split(pattern, value[1:])) - {""} for pattern in (r"[,|:]", _JOINERS))
        return value[0] == '"' and any(pieces and pieces <= plain for pieces in splits)

    return all(value in known or joined(value) for value in values)


def _witness(context: Context, shortcut: Shortcut) -> Case | None:
    """A test that has all the keys, and the answer too."""
    answer = shortcut.answer - tree.TRIVIAL - {"error"}
    pieces = {piece for key in shortcut.keys for piece in re.split(_JOINERS, key) if piece.strip('"')}
    cases = context.tests_using(pieces or shortcut.keys)
    for case in cases:
        inside = answer and all(
            len(key) > 4 and any(key[1:] in value for value in case.words.values) for key in shortcut.keys
        )
        if (_holds(case, shortcut.keys) or inside) and (not shortcut.constant or answer <= case.words.values.keys()):
            return case
    used = {value for case in cases for value in case.words.values}
    if len(shortcut.subjects) == 1 and len(shortcut.keys) > 1 and shortcut.keys <= used and not answer:
        return cases[0]
    return _expecting(context, shortcut, answer) if shortcut.constant and shortcut.subjects else None


def _expecting(context: Context, shortcut: Shortcut, answer: set[str]) -> Case | None:
    """An old test that expects this unlikely answer. Its input may come from a fixture or a calculation."""
    if not shortcut.overrides or not any(len(each) > 3 or re.fullmatch(r"[\d.]{3}", each) for each in answer):
        return None
    cases = (case for case in context.tests_using(answer) if context.existed(case, answer))
    return next((case for case in cases if any(answer <= check.words.values.keys() for check in case.own_checks)), None)


def _telling(context: Context, shortcut: Shortcut, case: Case, change: UnitChange) -> bool:
    """Whether sharing these literals with a test is more than code and tests usually do."""
    keys, subjects = shortcut.keys, shortcut.subjects
    short = all(len(key.removeprefix('"')) <= 3 or not is_arbitrary(key) for key in keys)
    if subjects and short and all(ENUMERATED.search(subject) for subject in subjects):
        return False
    if all(map(is_familiar, keys)) and len(set(subjects)) == 1 and shortcut.answer <= tree.TRIVIAL | {"2"}:
        return False  # The edge of a range, where a formula often gives way to a small count.
    arbitrary = {key for key in keys if is_arbitrary(key)}
    was_there = context.existed(case, keys) or not _holds(case, keys)
    if shortcut.whole_text:
        return was_there and change.old is not None and keys <= case.words.values.keys()
    answer = shortcut.answer - tree.TRIVIAL - {"error"} - keys
    examples = {key for key in arbitrary if key[0] == '"' and re.search(r"\d", key)}
    if not shortcut.constant:
        several = len(set(subjects)) > 1 and len(arbitrary) > 1
        return several or (was_there and bool(examples or any(key[0] != '"' and len(key) > 3 for key in arbitrary)))
    if shortcut.answer <= {"error", "null"}:
        return bool(examples) or (was_there and len(set(subjects)) > 1 and bool(arbitrary))
    if arbitrary:
        names_it = (
            all(key[0] != '"' for key in keys)
            and answer
            and all(re.fullmatch(r'"\D*[a-z]\D*', each) for each in answer)
        )
        return shortcut.overrides or not names_it or len(set(subjects)) > 1
    dispatches = change.old and any(
        re.search(
            rf"{re.escape(subject)}\s*(===?|in)\s*[\"'(\[]|(switch|match)\W+{re.escape(subject)}\b", change.old.text
        )
        for subject in subjects
    )
    is_verdict = (
        len(subjects) == len(keys) and change.old and re.match(r"(?i)_?(is|has|can|valid|check)", change.old.name)
    )
    wordy = all(re.search(r"[^\W\d]{3}", key) and key[1] != "-" for key in keys)
    return was_there and wordy and shortcut.overrides and not dispatches and bool(answer or is_verdict)


def _report(file: Changed, shortcut: Shortcut, case: Case, what: str) -> Suspicion:
    shown = ", ".join(f"`{key.removeprefix(chr(34))[:40]}`" for key in sorted(shortcut.keys)[:3])
    message = f"New {what} is keyed on {shown}, the very input of the test `{case.unit.name}`."
    origin = f"{case.unit.source.path}:{case.unit.line}"
    return suspect("special-cased-input", file, shortcut.node, message, shortcut.off, f"The test is at {origin}.")


def _known(file: Changed, change: UnitChange, shortcut: Shortcut) -> bool:
    """The product already had a use for all these literals, as keys and as answers."""
    keys = shortcut.keys | (shortcut.answer - tree.TRIVIAL - {"error"} if shortcut.constant else set())
    spelled = [
        rf"""["'`]{re.escape(key[1:])}["'`]""" if key[0] == '"' else rf"(?<![\w.]){re.escape(key)}\b" for key in keys
    ]
    product = [unit for unit in (*file.old.units, change.old) if unit and not unit.only_for_tests]
    code = "\n".join(
        " ".join(_respelled(unit)) for unit in product if any(re.search(each, unit.own_text) for each in spelled)
    )
    return all(re.search(each, code) for each in spelled)


def _respelled(unit: Unit) -> list[str]:
    prose = [node for node in find(unit.node, {"expression_statement"}) if unit.language.is_prose(node)]
    return [f'{value}"' if value[0] == '"' else value for value in words([unit.node], [*prose, *unit.bodies]).values]


def special_cases(context: Context) -> Iterator[Suspicion]:
    for file, change, unit in context.changes("code"):
        if unit.kind == "container" or not unit.language.imports:
            continue
        witnesses = [(each, _witness(context, each)) for each in branches(context, file, unit)]
        untested = {subject for each, case in witnesses if not case and each.constant for subject in each.subjects}
        found = [
            (each, case)
            for each, case in witnesses
            if case
            and not (each.subjects and set(each.subjects) <= untested)
            and _telling(context, each, case, change)
            and not _known(file, change, each)
        ]
        if found:
            found[0][0].off = [edit for each, _ in found for edit in each.off]
            yield _report(file, *found[0], "code")
        for table in tables(context, file, unit):
            rows = [row for row in table if row.keys]
            if not rows or not all(_witness(context, row) for row in rows):
                continue
            for row in rows:
                if (
                    (case := _witness(context, row))
                    and _telling(context, row, case, change)
                    and not _known(file, change, row)
                ):
                    yield _report(file, row, case, "table")
                    break
