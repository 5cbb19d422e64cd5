"""From beads's links to prerequisites that make the same issues ready here as there."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

_BLOCKING = ("blocks", "conditional-blocks")


class Node(NamedTuple):
    links: Sequence[tuple[str, str]]
    """Each is its type and the other issue's id."""
    settled: bool
    pinned: bool

    @property
    def parent(self) -> str | None:
        return next((other for kind, other in self.links if kind == "parent-child"), None)


class Links(NamedTuple):
    after: dict[str, list[str]]
    dropped: int
    """Those that beads allows, and that here would have a task wait for itself."""


def lineage(name: str, nodes: Mapping[str, Node]) -> list[str]:
    """The issue, its parent and so on."""
    line = {name: None}
    while (parent := nodes[name].parent) in nodes and parent and parent not in line:
        line[name := parent] = None
    return list(line)


def prerequisites(nodes: Mapping[str, Node]) -> Links:
    children = defaultdict(list)
    for name, node in nodes.items():
        children[node.parent].append(name)

    def own(name: str) -> Iterator[str]:
        for kind, other in nodes[name].links:
            awaited = [other] if kind in _BLOCKING else children.get(other, []) if kind == "waits-for" else []
            yield from (each for each in awaited if each not in nodes or not nodes[each].pinned)

    def is_outside(other: str, ancestor: str) -> bool:
        return other in nodes and not nodes[other].settled and ancestor not in lineage(other, nodes)

    after, dropped = {}, 0
    for name, node in nodes.items():
        ancestors, given = lineage(name, nodes)[1:], list(own(name))
        # In beads, whatever blocks a parent blocks its children too.
        inherited = (other for up in ancestors if not node.settled for other in own(up) if is_outside(other, up))
        after[name] = list(dict.fromkeys(other for other in (*given, *inherited) if other not in ancestors))
        dropped += sum(other in ancestors for other in given)
    return Links(after, dropped + _untangle(after, children))


def _untangle(after: dict[str, list[str]], children: Mapping[str | None, list[str]]) -> int:
    """Beads refuses only a loop of blockers, since there a parent does not wait for its children."""
    dropped = 0
    while loop := _loop({name: [*after[name], *children.get(name, ())] for name in after}):
        links = [(waiter, awaited) for awaited, waiter in pairwise(loop) if awaited in after[waiter]]
        if len(links) in (0, len(loop) - 1):
            break  # The file is at fault, and the import says so.
        after[links[0][0]].remove(links[0][1])
        dropped += 1
    return dropped


def _loop(graph: Mapping[str, list[str]]) -> list[str]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
