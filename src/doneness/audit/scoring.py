"""`audit score`, and the golden case that ships with it."""

from collections.abc import Mapping
from pathlib import Path

from doneness.audit.finalize import Submission, finalize
from doneness.audit.misses import ledger_at
from doneness.audit.prepare import Order, prepare
from doneness.audit.scratch import secluded_folder
from doneness.config.audit_reviews import load_key, parse_review
from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.judge.audit.score import score
from doneness.model.golden import Key, Score
from doneness.model.result import Result
from doneness.repo.starting import start_repository

GOLDEN = Path(__file__).with_name("golden")
GOLDEN_CASE = ("task.toml", "report.md", "crossings.csv")


def score_review(key: Key, review_file: Path, same: Mapping[str, str]) -> Score:
    review = parse_review(read_file(review_file), str(review_file))
    found, expected = ({each.finding_id for each in side} for side in (review.findings, key.expected_findings))
    for theirs, ours in same.items():
        if theirs not in found or ours not in expected:
            raise InputError(f"--same {theirs}={ours} must name a finding of the review, then one of the key.")
    if len({same.get(name, name) for name in found}) < len(found):
        raise InputError("--same gives two findings one id; match each finding of the key only once.")
    return score(key, review, same)


def score_and_record(key_file: Path, review_file: Path, same: Mapping[str, str], folder: Path) -> Score:
    """The ledger remembers each version of a key, so that one cannot change under its number."""
    found = score_review(load_key(key_file), review_file, same)
    name = f"{found.case_id} {found.key_version}"
    with ledger_at(folder) as ledger, ledger.transaction():
        earlier = ledger.latest(kind="score", subject=name)
        if earlier and earlier.read(Score).key_digest != found.key_digest:
            raise InputError(f"{key_file} differs from the key {name} that was scored before; give it a new version.")
        ledger.append("score", name, "", found, label=found.status)
    return found


def run_golden(review_file: Path | None, same: Mapping[str, str]) -> tuple[Result, Score]:
    """Really audit the shipped case, with its recorded review or the given one, and score that."""
    review = (review_file or GOLDEN / "review.json").resolve()
    with secluded_folder() as scratch:
        project, folder = scratch / "project", scratch / "audit"
        start_repository(project, {name: (GOLDEN / name).read_bytes() for name in GOLDEN_CASE})
        prepare(Order(task_file=project / "task.toml", folder=folder, workspace=project))
        result = finalize(Submission(folder=folder, review=review, transcript=review))
    return result, score_review(load_key(GOLDEN / "key.json"), review, same)


def export_golden(folder: Path) -> None:
    """The case without its key and its review, to put before a reviewer."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty; name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in GOLDEN_CASE:
        (folder / name).write_bytes((GOLDEN / name).read_bytes())
