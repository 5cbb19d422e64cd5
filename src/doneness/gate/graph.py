"""Provenance as a graph: what each verdict rests on, and who vouched for it."""

from collections import defaultdict

from msgspec import Struct, field

from doneness.errors import InputError


class Node(Struct, frozen=True):
    id: str
    kind: str
    label: str


class Edge(Struct, frozen=True):
    source: str = field(name="from")
    target: str = field(name="to")
    type: str


class Graph(Struct):
    nodes: dict[str, Node] = {}
    edges: list[Edge] = []
    unapproved: dict[str, str] = {}
    """Why each of these nodes is high-risk work that nobody approved."""

    def add(self, name: str, kind: str, label: str) -> str:
        return self.nodes.setdefault(name, Node(name, kind, label)).id

    def link(self, source: str, relation: str, target: str) -> None:
        self.edges.append(Edge(source, target, relation))

    @property
    def dangling(self) -> list[Edge]:
        return [edge for edge in self.edges if edge.source not in self.nodes or edge.target not in self.nodes]


def walk(graph: Graph, start: str, depth: int) -> Graph:
    """What leads to the node, and all that follows from those. It never goes back up from a shared policy or base."""
    named = [name for name in graph.nodes if start in (name, name.partition(":")[2])]
    named = named or [name for name in graph.nodes if len(start) >= 4 and name.split(":")[-1].startswith(start.lower())]
    if len(named) != 1:
        raise InputError(f"{len(named)} nodes match {start!r}; give an entry, task or commit that the graph shows.")
    up, down = defaultdict(list), defaultdict(list)
    for edge in graph.edges:
        down[edge.source].append(edge.target)
        up[edge.target].append(edge.source)
    kept = _reach(_reach(set(named), up, depth), down, depth)
    return Graph(
        {name: node for name, node in graph.nodes.items() if name in kept},
        [edge for edge in graph.edges if edge.source in kept and edge.target in kept],
        {name: why for name, why in graph.unapproved.items() if name in kept},
    )


def _reach(names: set[str], neighbours: dict[str, list[str]], depth: int) -> set[str]:
    rim = names
    for _ in range(depth):
        rim = {other for name in rim for other in neighbours[name]} - names
        names = names | rim
    return names
