"""Whether an attestation is about the files as they are now.

Its own two files are the only ones left out, and what it says of them is believed only where it really lies.
"""

import hashlib
from pathlib import Path, PurePosixPath

from doneness.ledger.attestation import AlteredError, Attestation, open_attestation
from doneness.ledger.documents import read_document
from doneness.model.attestation import OUTPUT_FILES
from doneness.model.result import Result
from doneness.model.words import first_few, short_id
from doneness.repo.editing import Trees
from doneness.repo.git import split_nul
from doneness.repo.repository import Repository
from doneness.repo.snapshot import take_snapshot
from doneness.repo.trees import changed_entries
from doneness.verify.subject import path_in

MOST_NAMED = 5


def staleness(repo: Repository, attestation: Attestation, path: Path) -> str:
    """What differs; empty if nothing does."""
    return _changed_snapshot(repo, attestation, path) or _changed_artifact(repo, attestation.result)


def _changed_artifact(repo: Repository, result: Result) -> str:
    """An audit also covers files that git ignores, by their digests."""
    verified = {check.id for check in result.checks if check.status == "verified"}
    checks = (check for task in result.tasks for check in task.checks)
    digests = {check.path: check.sha256 for check in checks if check.sha256 and check.id in verified}
    tracked = split_nul(repo.run("ls-files", "-z")) if digests else []
    for name in sorted(digests.keys() - set(tracked)):
        if not path_in(repo, repo.root / name) or not (repo.root / name).is_file():
            return f"{name} is gone since it was written"
        with (repo.root / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != digests[name]:
                return f"{name} changed since it was written"
    return ""


def _changed_snapshot(repo: Repository, attestation: Attestation, path: Path) -> str:
    result = attestation.result
    own = attestation.statement.predicate.left_out
    if own and not _lies_at(repo.root / own[0], attestation):
        own = ()
    now = take_snapshot(repo, own)
    if now == result.snapshot:
        return ""
    # The two files may have been committed since, or brought in from the job that wrote them.
    dropped = [*own, *_pair_around(repo, path)]
    source = repo.find(result.head or "") if own else None
    trees = Trees(repo)
    as_they_were = trees.entries(repo.empty_tree, dropped) | (trees.entries(source, own) if source else {})
    if trees.put(now, as_they_were) == result.snapshot:
        return ""
    if repo.find(result.snapshot) is None:
        return f"it is about the snapshot {short_id(result.snapshot)}, and the files are now {short_id(now)}"
    differing = list(changed_entries(repo, result.snapshot, now))
    changed = [name for name in differing if name not in dropped] or differing
    return f"{first_few(changed, MOST_NAMED)} changed since it was written"


def _lies_at(path: Path, attestation: Attestation) -> bool:
    try:
        return path.is_file() and open_attestation(read_document(path)).statement == attestation.statement
    except AlteredError:
        return False


def _pair_around(repo: Repository, path: Path) -> list[str]:
    folder = path.parent.resolve()
    if path.name != OUTPUT_FILES[0] or not folder.is_relative_to(repo.root):
        return []
    return [str(PurePosixPath(folder.relative_to(repo.root)) / name) for name in OUTPUT_FILES]
