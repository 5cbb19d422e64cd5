"""What has changed since an audit was prepared. Any of it means that the review is about other evidence."""

from collections.abc import Iterator
from pathlib import Path

from doneness.audit.bundle import ARTIFACTS, BUNDLE
from doneness.audit.freezing import altered
from doneness.audit.prepare import STATE
from doneness.config.audit_tasks import load_audit_task
from doneness.errors import InputError
from doneness.judge.outcomes import listing
from doneness.ledger.chain import Ledger
from doneness.model.audit import Prepared, Probed
from doneness.model.digest import digest
from doneness.model.result import Observation
from doneness.repo.kinds import is_cache


def changes_since(prepared: Prepared, folder: Path, workspace: Path, ledger: Ledger) -> Iterator[Observation]:
    if not ledger.entries(kind="audit", subject=digest(prepared), limit=1, all_projects=True):
        yield Observation("evidence-changed", f"{STATE} was edited, or another project's ledger recorded it.")
        return
    artifacts = prepared.bundle.artifacts
    frozen = folder / BUNDLE / ARTIFACTS
    copies = {file.relative_to(frozen).as_posix() for file in frozen.rglob("*") if not file.is_dir()}
    added = sorted(copies - {artifact.path for artifact in artifacts})
    places = {
        "Changed or gone since the audit was prepared": altered(workspace, artifacts),
        "Changed in the bundle": altered(frozen, artifacts) + altered(folder / BUNDLE, prepared.papers),
        "Added to the bundle": [name for name in added if not any(map(is_cache, name.split("/")))],
        "Linked to, and now gone": [name for name in prepared.link_targets if not (workspace / name).exists()],
        "The task changed": [Path(prepared.task_file).name] * _task_differs(prepared, folder),
    }
    yield from (Observation("evidence-changed", f"{what}: {listing(n)}.", n[0]) for what, n in places.items() if n)


def _task_differs(prepared: Prepared, folder: Path) -> bool:
    """The audit holds its own copy, so the file may be gone."""
    path = (folder / prepared.task_file).resolve()
    try:
        return path.exists() and load_audit_task(path) != prepared.task
    except InputError:
        return True


def other_outcome(before: Probed, now: Probed) -> list[Observation]:
    outcomes = {(check.id, check.status) for check in before.checks} ^ {
        (check.id, check.status) for check in now.checks
    }
    message = f"Other files changed, and with them the outcome of {listing(sorted(name for name, _ in outcomes))}."
    return [Observation("evidence-changed", message)] if outcomes else []
