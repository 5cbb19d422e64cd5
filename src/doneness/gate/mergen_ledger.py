"""Mergen's ledgers of JSON lines: its recorded runs, which can be replayed, and its trust graph."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from doneness.config.decode import convert, parse_json
from doneness.config.mergen import mergen_tasks
from doneness.config.tasks import checked_tasks
from doneness.errors import InputError
from doneness.gate.graph import Edge, Graph
from doneness.gate.replay import Replay, divergences, require_present
from doneness.ledger.documents import read_document
from doneness.model.words import short_id
from doneness.repo.repository import Repository
from doneness.verify.api import verify
from doneness.verify.request import Progress, Request


class _MergenRun(Struct):
    run_id: str
    verdict: str
    task_verdicts: dict[str, str]
    tasks_state: dict[str, Any]
    source_commit: str | None = None


class _Line(Struct):
    kind: str
    payload: msgspec.Raw


def mergen_lines(path: Path, kind: str) -> list[object]:
    """The payloads of one kind in a ledger of Mergen's."""
    try:
        lines = msgspec.json.Decoder(_Line).decode_lines(read_document(path))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is not a ledger of Mergen's ({error}); give its .jsonl file.") from None
    if not any(line.kind == kind for line in lines):
        raise InputError(f"{path} has no {kind} line; give the file in which Mergen keeps those.")
    return [parse_json(bytes(line.payload), str(path)) for line in lines if line.kind == kind]


def replay_mergen(
    repo: Repository, path: Path, prefix: str, *, today: bool, sandbox: bool, progress: Progress
) -> Replay:
    """Its tasks name only files and tests of the project's own suite."""
    runs = convert(mergen_lines(path, "replay-run"), list[_MergenRun], str(path), "docs/ledger.md")
    found = {run.run_id: run for run in runs if run.run_id.startswith(prefix)}
    if len(found) != 1:
        raise InputError(f"{path} has {len(found)} runs that start with {prefix!r}; give one run_id.")
    [run] = found.values()
    tasks = checked_tasks(mergen_tasks(run.tasks_state, str(path), lambda _: None), str(path))
    snapshot = None if today else require_present(repo, run.source_commit or "none", "commit")
    # Mergen knows no base, so the files are judged against themselves and only the tasks are compared.
    base = snapshot or repo.head()
    request = Request(base=base, snapshot=snapshot, tasks=tasks, sandbox=sandbox, use_cache=False, record=False)
    new = verify(replace(request, aside=(path,)), progress)
    now = {task.id: "pass" for task in tasks if task.checks and not task.unfinished}
    for status, word in (("not_observed", "unverifiable"), ("failed", "fail")):
        now |= {check.task: word for check in new.checks if check.status == status and check.task in now}
    old = {("task", name): verdict for name, verdict in run.task_verdicts.items()}
    diverged = tuple(divergences(old, {key: now.get(key[1], "fail") for key in old}))
    verdict = next((word for word in ("fail", "unverifiable", "pass") if word in now.values()), "unverifiable")
    return Replay(
        id=run.run_id,
        match=not diverged,
        verdict_old=run.verdict,
        verdict_new=verdict,
        snapshot_old=run.source_commit or "",
        snapshot_new=new.snapshot,
        diverged=diverged,
    )


class _MergenNode(Struct, tag="node", tag_field="g"):
    id: str
    kind: str
    identity: str
    attrs: dict[str, Any] = {}


class _MergenEdge(Edge, frozen=True, tag="edge", tag_field="g"):
    pass


def mergen_graph(path: Path) -> Graph:
    graph = Graph()
    for item in convert(
        mergen_lines(path, "trust-graph"), list[_MergenNode | _MergenEdge], str(path), "docs/ledger.md"
    ):
        if isinstance(item, _MergenEdge):
            graph.link(item.source, item.type, item.target)
            continue
        words = [item.attrs.get("verdict"), item.attrs.get("feature_id"), short_id(item.identity)]
        graph.add(item.id, item.kind, " ".join(str(word) for word in words if word))
        if item.attrs.get("risk_level") == "high-trust" and item.attrs.get("human_review_status") != "approved":
            graph.unapproved[item.id] = "high-trust"
    graph.edges = list(dict.fromkeys(graph.edges))
    return graph
