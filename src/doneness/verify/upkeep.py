"""Keeping a repository's store of snapshots under its cap."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from doneness import limits
from doneness.errors import InputError
from doneness.files.removal import remove
from doneness.files.upkeep import DAY, age, size_of
from doneness.ledger.chain import Ledger
from doneness.ledger.upkeep import texts_since
from doneness.repo.disk import text_of
from doneness.repo.pruning import ids_in, prune
from doneness.repo.repository import Repository

# First goes what no entry names. While that is not enough, so does what only verdicts older than this name.
_VERDICTS_KEPT = (None, timedelta(90), timedelta(30), timedelta(7))


def trim_snapshots(repo: Repository, ledger: Ledger) -> None:
    """A failure here costs only space, so it never costs the verdict."""
    with suppress(InputError, OSError):
        for pattern in ("snapshot-*", ".draft-*"):
            for leftover in repo.state_dir.glob(pattern):
                if age(leftover) > DAY:
                    remove(leftover)
        for period in _VERDICTS_KEPT:
            if size_of(repo.store) <= limits.SNAPSHOTS_CAP:
                return
            in_use = [*repo.state_dir.glob("snapshot-*"), *repo.state_dir.glob("hooks/sessions/*/*/*.json")]
            recorded = texts_since(ledger, datetime.now(UTC) - period if period else None)
            prune(repo, ids_in(map(text_of, in_use)) | ids_in(recorded))
