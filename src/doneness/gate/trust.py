"""Whose signature counts.

The attestation names a base, but the worker chose it, and may have committed a key or a lax policy there. So trust
starts from a branch that the checker names, and the attested base must be where the work left that branch.
"""

from doneness.config.settings import FILE_NAME
from doneness.errors import RefusedError
from doneness.ledger.attestation import Attestation
from doneness.ledger.attested import trusted_runner, unfit_to_sign
from doneness.model.settings import TrustedKey
from doneness.model.words import short_id
from doneness.repo.repository import Repository
from doneness.verify.attested import keys_at

_USUAL_BRANCHES = ("main", "master", "trunk")


class DistrustError(RefusedError):
    """Why a signature does not count."""


def trusted_signer(repo: Repository, attestation: Attestation, branch: str | None) -> TrustedKey:
    """The key must be trusted at the base, and not have been removed from the branch since."""
    tip = repo.resolve(branch) if branch else _remote_default(repo)
    if tip is None:
        raise DistrustError("no branch is known to take trusted keys from; name one with --base")
    if reason := unfit_to_sign(attestation.result):
        raise DistrustError(reason)
    base = require_true_base(repo, attestation, tip)
    key = trusted_runner(attestation, keys_at(repo, base))
    if key is None:
        raise DistrustError(f"{FILE_NAME} at the base does not list its key as a runner's")
    if trusted_runner(attestation, keys_at(repo, tip)) is None:
        raise DistrustError(f"the key of {key.name} has since been removed from {FILE_NAME}")
    return key


def require_true_base(repo: Repository, attestation: Attestation, tip: str) -> str:
    base = attestation.result.base or ""
    fork = repo.ask("merge-base", tip, "HEAD")
    if base in (tip, fork):
        return base
    # Once the work is merged, it no longer forks from the branch, and its base is simply in the branch's past.
    merged = fork is not None and fork == repo.head() and repo.tree_of(fork) == attestation.result.snapshot
    if merged and repo.find(base) == base and repo.ask("merge-base", base, "HEAD") == base:
        return base
    raise DistrustError(f"it was judged against {short_id(base)}, but the work starts from {short_id(fork or tip)}")


def _remote_default(repo: Repository) -> str | None:
    """Never a local branch, on which the worker commits. Nor a guess among several, one of which the worker pushed."""
    if declared := repo.find("refs/remotes/origin/HEAD"):
        return declared
    usual = [tip for name in _USUAL_BRANCHES if (tip := repo.find(f"refs/remotes/origin/{name}"))]
    return usual[0] if len(usual) == 1 else None
