"""Whole-ledger jobs: check the chain, count it, export it, and drop old output."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice

from msgspec import Struct
from msgspec.structs import asdict

from doneness.errors import InputError
from doneness.ledger.chain import Ledger, timestamp
from doneness.ledger.verdicts import PART_KINDS
from doneness.model.digest import digest
from doneness.model.entry import Entry, Head

MOST_PROBLEMS = 20


class ChainCheck(Struct, frozen=True):
    intact: bool
    head: Head
    problems: tuple[str, ...]


class Collection(Struct, frozen=True):
    """The body of a `gc` entry, which accounts for the output that is gone."""

    outputs: int
    bytes: int
    through: int
    project: str | None
    """None for every project."""


class Stats(Struct, frozen=True):
    entries: int
    kinds: dict[str, int]
    verdicts: dict[str, int]
    findings: dict[str, int]
    first: str | None
    last: str | None
    output_bytes: int
    head: Head
    location: str


def check_chain(ledger: Ledger, known_heads: Sequence[Head] = ()) -> ChainCheck:
    """It takes no lock, so writers carry on. `known_heads` were kept elsewhere, and must still be in the chain."""
    head = ledger.head()
    problems = tuple(islice(_problems(ledger, head, known_heads), MOST_PROBLEMS))
    return ChainCheck(not problems, head, problems)


def _problems(ledger: Ledger, head: Head, known_heads: Sequence[Head]) -> Iterator[str]:
    last = Head()
    last_without_output: dict[str, int] = {}
    for page in ledger.pages():
        outputs = ledger.outputs(page[0].seq, page[-1].seq)
        for entry in page:
            yield from _link_problems(entry, last)
            last = Head(entry.seq, entry.hash)
            if entry.seq in outputs and digest(outputs[entry.seq]) != entry.output_digest:
                yield f"the output of entry {entry.seq} was altered"
            elif entry.output_digest and entry.seq not in outputs:
                last_without_output[entry.project] = entry.seq
    if last.seq > ledger.head().seq:
        yield f"entry {last.seq} lies beyond the recorded head"
    for known in dict.fromkeys((head, *known_heads)):
        if known.seq > last.seq:
            yield f"the chain ends at entry {last.seq}, but once reached entry {known.seq}"
        elif known != Head() and [entry.hash for entry in ledger.between(known.seq, known.seq)] != [known.hash]:
            yield f"entry {known.seq} is not the one that a head recorded, unless that head is another ledger's"
    yield from _unexplained_losses(ledger, last_without_output)
    for (seq,) in ledger.database.query("SELECT seq FROM outputs WHERE seq < 1 OR seq > (SELECT seq FROM head)"):
        yield f"output {seq} belongs to no entry"


def _link_problems(entry: Entry, last: Head) -> Iterator[str]:
    if entry.hash != entry.computed_hash():
        yield f"entry {entry.seq} was altered"
    elif entry.seq != last.seq + 1:
        yield f"entries are missing before entry {entry.seq}"
    elif entry.previous != last.hash:
        yield f"entry {entry.seq} does not follow from the one before it"


def _unexplained_losses(ledger: Ledger, last_without_output: Mapping[str, int]) -> Iterator[str]:
    entries = ledger.entries(kind="gc", all_projects=True)
    collections = [entry.read(Collection) for entry in entries if entry.hash == entry.computed_hash()]
    for project, seq in last_without_output.items():
        if not any(each.through >= seq and each.project in (None, project) for each in collections):
            yield f"the output of entry {seq} is gone, and no gc dropped it"


def collect_garbage(ledger: Ledger, before: datetime, *, dry_run: bool = False) -> Collection:
    """Drop this project's bulky output from before a time. Every entry stays."""
    project = ledger.project if ledger.shared else None
    old = "seq IN (SELECT seq FROM entries WHERE at < ?" + (" AND project = ?)" if project else ")")
    parameters = [timestamp(before), *([project] if project else [])]
    with ledger.transaction():
        [(count, size, through)] = ledger.database.query(
            f"SELECT COUNT(*), SUM(LENGTH(data)), MAX(seq) FROM outputs WHERE {old}", parameters
        )
        collection = Collection(count, size or 0, through or 0, project)
        if dry_run or not count:
            return collection
        ledger.database.execute(f"DELETE FROM outputs WHERE {old}", parameters)
        ledger.append("gc", "", "", collection)
    ledger.database.compact()
    return collection


def texts_since(ledger: Ledger, verdicts_since: datetime | None) -> Iterator[str]:
    """Whatever may name a snapshot. Verdicts from before that time are left out, and no other kind of entry is."""
    oldest = timestamp(verdicts_since) if verdicts_since else ""
    for page in ledger.pages():
        for entry in page:
            if entry.kind not in PART_KINDS and (entry.kind != "verdict" or entry.at >= oldest):
                yield f"{entry.snapshot} {entry.body}"


def count_entries(ledger: Ledger, *, all_projects: bool = False) -> Stats:
    where, parameters = ("WHERE project = ?", [ledger.project]) if ledger.shared and not all_projects else ("", [])
    groups = ledger.database.query(
        f"SELECT kind, label, COUNT(*), MIN(at), MAX(at) FROM entries {where} GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2",
        parameters,
    )
    [(size,)] = ledger.database.query(
        f"SELECT SUM(LENGTH(data)) FROM outputs JOIN entries USING (seq) {where}", parameters
    )
    kinds: dict[str, dict[str, int]] = {}
    for kind, label, count, _, _ in groups:
        kinds.setdefault(kind, {})[label] = count
    return Stats(
        entries=sum(group[2] for group in groups),
        kinds={kind: sum(labels.values()) for kind, labels in kinds.items()},
        verdicts=kinds.get("verdict", {}),
        findings=kinds.get("finding", {}),
        first=min((group[3] for group in groups), default=None),
        last=max((group[4] for group in groups), default=None),
        output_bytes=size or 0,
        head=ledger.head(),
        location=ledger.database.location,
    )


def export_entries(ledger: Ledger) -> Iterator[dict[str, object]]:
    """The whole chain, with each column as it was hashed, so that it can be checked without us."""
    for page in ledger.pages():
        outputs = ledger.outputs(page[0].seq, page[-1].seq)
        for entry in page:
            yield {**asdict(entry), "output": outputs.get(entry.seq)}


def parse_head(text: str) -> Head:
    seq, _, entry_hash = text.strip().lower().partition(":")
    if not (seq.isdecimal() and len(seq) < 19 and len(entry_hash) == 64):
        raise InputError(f"{text!r} is not a head; give SEQ:HASH, as `doneness ledger check` prints it.")
    return Head(int(seq), entry_hash)
