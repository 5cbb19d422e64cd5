"""The board on a terminal."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from click import style

from doneness.board.listing import Shown
from doneness.board.terms import check_text
from doneness.model.card import Brief, Card, Event, Evidence
from doneness.model.words import short_id
from doneness.report.wording import dollars, one_line, spaced, visible

_COLOURS = {"claimed": "cyan", "blocked": "red", "review": "yellow", "closed": "green", "confirmed": "green"}
_MARGIN = 12


def listing(briefs: Sequence[Brief], *, coloured: bool) -> str:
    width = max(len(brief.id) for brief in briefs)
    states = {brief.status: brief.status.ljust(9) for brief in briefs}
    if coloured:
        states = {state: style(word, fg=_COLOURS.get(state)) for state, word in states.items()}
    return "\n".join(f"{b.id:>{width}}  {states[b.status]}  P{b.priority}  {_summary(b)}" for b in briefs)


def _summary(brief: Brief) -> str:
    text = brief.title
    if brief.labels:
        text += f"  [{', '.join(brief.labels)}]"
    if brief.holder or brief.evidence == "imported":
        text += f"  ({brief.holder or 'imported evidence'})"
    return text if text.isprintable() else one_line(text)


def details(card: Shown) -> str:
    state = style(card.status, fg=_COLOURS.get(card.status), bold=True)
    rows = [*_terms(card), *_progress(card), *(_evidence(card.evidence) if card.evidence else ())]
    lines = [
        f"{name:<{_MARGIN}}{indent(visible(text), ' ' * _MARGIN)[_MARGIN:]}" for name, text in rows if text.strip()
    ]
    return "\n".join([f"Task {card.id}  {state}  P{card.priority}  {one_line(card.title)}", *lines])


def _terms(card: Shown) -> Iterator[tuple[str, str]]:
    yield "Done when", card.acceptance.strip()
    yield "About", card.description.strip()
    checks = []
    for check in card.checks:
        gate = " (blocking, failed)" if check.id in card.failing else " (blocking)" * (check.id in card.blocking)
        checks.append(f"{check.id}{gate}: {check_text(check)}")
    yield "Checks", "\n".join(checks) or "none"
    yield "Kind", ", ".join(filter(None, (card.kind, "changes behaviour" * card.changes_behaviour)))
    lists = {"Allowed": card.allowed, "Forbidden": card.forbidden, "Labels": card.labels, "After": card.after}
    for name, items in (*lists.items(), ("Before", card.dependants), ("Children", card.children)):
        yield name, ", ".join(items)
    yield "Parent", card.parent or ""
    yield "Assignee", card.assignee


def _progress(card: Shown) -> Iterator[tuple[str, str]]:
    if card.status in ("open", "claimed", "blocked"):
        yield "Ready", "yes" if card.ready else f"no: {card.not_ready_reason}"
    yield "Reason", card.reason * (card.status != "blocked")
    yield "Workers", ", ".join(card.workers)
    cost = "" if card.usd is None else f", {dollars(card.usd)}"
    yield "Attempts", f"{card.attempts}{cost}" * bool(card.attempts)
    yield "Branch", card.branch + f", merged as {short_id(card.merged)}" * bool(card.merged)
    yield "Confirmed", f"by {card.confirmed_by}" * bool(card.confirmed_by)
    yield "Next", after_close(card) * (card.status == "review")


def _evidence(evidence: Evidence) -> Iterator[tuple[str, str]]:
    yield "Evidence", f"{evidence.kind}, by {evidence.by} at {evidence.at[:19]}Z\n{evidence.summary}"
    yield "Findings", "\n".join(evidence.questions)
    if evidence.result:
        yield "Files", f"{short_id(evidence.snapshot)}, against {short_id(evidence.base or '')}"
        yield "Verdict", f"{spaced(evidence.verdict)}; in full: doneness ledger show {evidence.result}"
    yield "Binding", evidence.binding
    yield "Transcript", f"$ {evidence.command}\n{evidence.output.rstrip()}" * bool(evidence.command)


def after_close(card: Card) -> str:
    """What the close came to, and what to do next."""
    if card.status == "closed":
        binding = f"\n{card.evidence.binding}" if card.evidence and card.evidence.binding else ""
        return f"Task {card.id} is closed. Someone else can vouch for it: doneness task confirm {card.id}{binding}"
    if card.status == "review":
        return (
            f"Task {card.id} needs a second person, who runs `doneness task confirm {card.id} --reviewed` "
            f"or `doneness task reopen {card.id} --reason TEXT`."
        )
    if card.evidence and "nothing-changed" in card.evidence.rules:
        return (
            f"Task {card.id} is not closed: nothing has changed since its {card.start and card.start.taken}. "
            f"Do the work; or, if it was done before then, show that a check can fail with: "
            f"doneness task check add {card.id} --check CMD --control FAILING_CMD"
        )
    return f"Task {card.id} is not closed; mend the findings, then run: doneness task close {card.id}"


def history(events: Sequence[Event]) -> str:
    lines = []
    for event in events:
        lines.append(f"{event.at[:19]}  {event.actor}  {event.kind}" + f": {event.detail}" * bool(event.detail))
        for edit in event.edits:
            lines += [f"    {edit.what}", f"    - {edit.old}", f"    + {edit.new}"]
    return "\n".join(map(one_line, lines))
