"""Provenance and replays, as text and as Mermaid."""

import re
from collections import defaultdict

from doneness.gate.graph import Graph
from doneness.gate.replay import Replay
from doneness.model.words import short_id
from doneness.report.wording import one_line, spaced


def outline(graph: Graph) -> str:
    links = defaultdict(list)
    for edge in graph.edges:
        links[edge.source].append(f"  {edge.type:12} {_named(graph, edge.target)}")
    lines = [line for name, each in links.items() for line in (_named(graph, name), *each)]
    return "\n".join(map(one_line, lines or [_named(graph, name) for name in graph.nodes]))


def audit(graph: Graph) -> str:
    lines = [
        f"dangling: {_named(graph, edge.source)} -- {edge.type} --> {_named(graph, edge.target)}"
        for edge in graph.dangling
    ]
    lines += [f"unapproved high risk: {_named(graph, name)} ({why})" for name, why in graph.unapproved.items()]
    counts = f"{len(graph.nodes):,} nodes and {len(graph.edges):,} links"
    ending = f"{len(graph.dangling):,} dangling, {len(graph.unapproved):,} unapproved" if lines else "sound"
    return "\n".join([*map(one_line, lines), f"{counts}: {ending}."])


def mermaid(graph: Graph) -> str:
    names = dict.fromkeys([*graph.nodes, *(end for edge in graph.edges for end in (edge.source, edge.target))])
    ids = {name: f"n{number}" for number, name in enumerate(names)}
    lines = [f'{ids[name]}["{_quoted(_named(graph, name))}"]' for name in names]
    lines += [f'{ids[edge.source]} -->|"{_quoted(edge.type)}"| {ids[edge.target]}' for edge in graph.edges]
    wrong = [name for name in names if name not in graph.nodes or name in graph.unapproved]
    lines += [f"style {ids[name]} stroke:#c00,stroke-width:3px" for name in wrong]
    return "\n  ".join(["flowchart LR", *lines])


def _quoted(text: str) -> str:
    return re.sub(r"[^\w ,.-]", lambda found: f"#{ord(found[0])};", one_line(text))


def _named(graph: Graph, name: str) -> str:
    kind, _, short = name.partition(":") if ":" in name else ("entry", "", name)
    short = {"task": short, "entry": short[:16]}.get(kind, short_id(short))
    node = graph.nodes.get(name)
    return f"{node.kind} {short} {node.label}".strip() if node else f"missing {kind} {short}"


def replayed(replay: Replay) -> str:
    files = (
        "the same files" if replay.snapshot_old == replay.snapshot_new else f"snapshot {short_id(replay.snapshot_new)}"
    )
    verdicts = f"{spaced(replay.verdict_old)} then, {spaced(replay.verdict_new)} now"
    lines = [f"{'match' if replay.match else 'diverged'}: {replay.id} on {files}; {verdicts}"]
    lines += [f"  {each.kind} {each.name}: {spaced(each.old)} -> {spaced(each.new)}" for each in replay.diverged]
    return "\n".join(map(one_line, [*lines, *replay.notes]))
