"""A change that only adds private functions, which the product never calls."""

import re
from collections.abc import Iterator

from doneness.model.reading import Suspicion
from doneness.syntax.source import Unit
from doneness.syntax.suspicions.context import Context, suspect
from doneness.syntax.tree import text

_MOST_FUNCTIONS = 5
_STANDS_ALONE = re.compile(
    r"class \w+(\((object|dict|list|set|tuple|str|int|Exception)?\))?:|impl(<[^>]*>)? \w+(<[^>]*>)? \{"
)
_REFLECTION = r"\b(globals|locals|vars|getmembers|dir)\(|getattr\([^()]*[+%{]"


def _is_private_function(unit: Unit) -> bool:
    plain = unit.kind == "function" and not unit.marks and not re.fullmatch(r"main|init|.*_", unit.name)
    plain = plain and not any(text(comment).startswith(("//export", "//go:")) for comment in unit.comments)
    # Any other base class, trait or interface may call a method from outside the project.
    alone = not unit.suite or (unit.owners and _STANDS_ALONE.match(unit.owners[-1].own_text))
    return plain and bool(alone and re.match(unit.language.private, unit.text))


def unwired(context: Context) -> Iterator[Suspicion]:
    changes = [(file, change) for file in context.scene.code for change in file.behaviour]
    added = [change.new for _, change in changes if change.new and not change.old and _is_private_function(change.new)]
    if not 0 < len(added) == len(changes) <= _MOST_FUNCTIONS:
        return
    names = {unit.name for unit in added}
    others = (unit for source in context.scene.code_mentioning(names) for unit in source.units if unit not in added)
    # A name that is put together at run time cannot be searched for.
    by_reflection = any(file.new.mentions(_REFLECTION) for file, _ in changes)
    if not by_reflection and not any(names & unit.mentioned and not unit.only_for_tests for unit in others):
        message = f"`{added[0].name}` is private, and nothing in the product calls it."
        yield suspect("placeholder", changes[0][0], added[0].line, message)
