"""Keeping a repository's store of snapshots under its cap."""

from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta

from doneness import limits
from doneness.errors import InputError
from doneness.files.removal import remove
from doneness.files.upkeep import DAY, age, size_of
from doneness.ledger.chain import FILE_NAME, SHARED_MARK, Ledger, open_local_ledger
from doneness.ledger.upkeep import texts_since
from doneness.repo.disk import text_of
from doneness.repo.pruning import ids_in, prune
from doneness.repo.repository import Repository

# First goes what no entry names. While that is not enough, so does what only verdicts older than this name.
_VERDICTS_KEPT = (None, timedelta(90), timedelta(30), timedelta(7))


def trim_snapshots(repo: Repository, ledger: Ledger) -> None:
    """A failure here costs only space, so it never costs the verdict."""
    with suppress(InputError, OSError), ExitStack() as stack:
        for pattern in ("snapshot-*", ".draft-*"):
            for leftover in repo.state_dir.glob(pattern):
                if age(leftover) > DAY:
                    remove(leftover)
        ledgers = [ledger]
        if not ledger.shared and (repo.state_dir / SHARED_MARK).exists():
            return  # What the shared ledger needs is unknown until it is named again.
        if ledger.shared and (repo.state_dir / FILE_NAME).exists():
            ledgers.append(stack.enter_context(open_local_ledger(repo.state_dir)))
        for period in _VERDICTS_KEPT:
            if size_of(repo.store) <= limits.SNAPSHOTS_CAP:
                return
            in_use = [*repo.state_dir.glob("snapshot-*"), *repo.state_dir.glob("hooks/sessions/*/*/*.json")]
            since = datetime.now(UTC) - period if period else None
            recorded = (text for each in ledgers for text in texts_since(each, since))
            prune(repo, ids_in(map(text_of, in_use)) | ids_in(recorded))
