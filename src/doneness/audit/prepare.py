"""`audit prepare`: freeze the artifacts, probe them, and write the reviewer's bundle."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from doneness.audit.bench import situate
from doneness.audit.bundle import ARTIFACTS, BUNDLE, require_cold, write_papers, write_priming
from doneness.audit.freezing import expand, freeze, store_bulk
from doneness.audit.links import Links
from doneness.audit.misses import recorded_misses
from doneness.audit.probes import before_and_after, gathered, own_checks, readable
from doneness.config.audit_tasks import load_audit_task
from doneness.errors import InputError
from doneness.ledger.chain import open_ledger
from doneness.ledger.documents import write_document
from doneness.model.audit import AuditTask, Bundle, Context, Expected, Prepared, Probed
from doneness.model.digest import digest
from doneness.repo.repository import find_repository, project_at
from doneness.verify.request import Progress, Request

STATE = "state.json"


class Order(Struct, frozen=True, kw_only=True):
    task_file: Path
    folder: Path
    workspace: Path | None = None
    base: str | None = None
    context: Context | None = None
    """By default it is cold, unless there is something to prime with."""
    priming: tuple[Path, ...] = ()
    with_misses: bool = False
    expected: Expected = Expected()

    @property
    def primed(self) -> bool:
        return self.context == "primed" or bool(self.priming) or self.with_misses


def prepare(order: Order, progress: Progress = lambda _: None) -> Prepared:
    if order.context == "cold" and order.primed:
        raise InputError("a cold review takes no priming; drop --prime and --with-misses, or make it primed.")
    task = load_audit_task(order.task_file)
    workspace, folder = workspace_of(task, order.workspace), order.folder.resolve()
    if workspace.is_relative_to(folder):
        raise InputError(f"{order.folder} holds the project itself; give --dir a new folder.")
    with _fresh(folder):
        return _prepare(order, task, workspace, folder, progress)


def workspace_of(task: AuditTask, given: Path | None) -> Path:
    """The repository's root, unless the artifacts are only to be found from the current folder."""
    if given:
        if not given.is_dir():
            raise InputError(f"--workspace {given} is not a folder; check the path.")
        return given.resolve()
    here, repo = Path.cwd().resolve(), find_repository(Path.cwd())
    folders = [repo.root.resolve(), here] if repo else [here]
    return max(folders, key=lambda folder: sum(os.path.lexists(folder / name) for name in task.artifacts[:50]))


@contextmanager
def _fresh(folder: Path) -> Iterator[None]:
    """The folder is left as it was found if anything goes wrong."""
    existed = folder.exists()
    if existed and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty, and an audit is never overwritten; give --dir a new folder.")
    (folder / BUNDLE).mkdir(parents=True)  # Of two processes, only one gets past this.
    try:
        (folder / ".gitignore").write_text("*\n")  # The audit is no part of the snapshot that it is about.
        yield
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        if existed:
            folder.mkdir(exist_ok=True)
        raise


def _prepare(order: Order, task: AuditTask, workspace: Path, folder: Path, progress: Progress) -> Prepared:
    progress("freezing the artifacts")
    names, frozen = expand(workspace, task.artifacts, folder), folder / BUNDLE / ARTIFACTS
    artifacts = freeze(workspace, names, frozen)
    if not order.primed:
        require_cold(frozen, artifacts)
    store_bulk(project_at(workspace), workspace, artifacts)
    subject, force = situate(Request(folder=workspace, base=order.base, tasks=()))
    base, settings, links = subject.base.id if subject.base else None, force.settings, Links(workspace, frozen, names)
    judged = [*before_and_after(task, subject, settings, progress), *filter(None, [links.probe()])]
    probed = gathered([*judged, *map(readable, artifacts)], settings.policy)
    checked = own_checks(task, workspace, base, subject.snapshot, progress)
    with open_ledger(subject.repo.state_dir) as ledger:
        misses = recorded_misses(ledger) if order.with_misses else []
        sources = write_priming(folder / BUNDLE, order.priming, task.hints if order.primed else (), misses)
        bundle = Bundle(
            task_id=task.task.id,
            intent=task.task.intent,
            packs=task.packs,
            claims=task.claims,
            review_context="primed" if order.primed else "cold",
            priming_sources=sources,
            artifacts=artifacts,
            manifest_sha256=digest(artifacts),
            probes={check.id: check.status for check in (*checked.checks, *probed.checks)},
            probe_findings=_told(checked) + _told(probed),
        )
        prepared = Prepared(
            task=task,
            task_file=os.path.relpath(order.task_file.resolve(), folder),
            workspace=os.path.relpath(workspace, folder),
            base=base,
            base_reason=subject.base.reason if subject.base else "",
            base_guessed=bool(subject.base and subject.base.guessed),
            snapshot=subject.snapshot,
            expected=order.expected,
            bundle=bundle,
            papers=write_papers(folder / BUNDLE, bundle, order.expected),
            link_targets=tuple(sorted(links.targets)),
            probed=probed,
            checked=checked,
        )
        write_document(folder / STATE, prepared)
        body = {"bundle": digest(bundle), "manifest": bundle.manifest_sha256, "context": bundle.review_context}
        ledger.append("audit", digest(prepared), "", body, snapshot=subject.snapshot, task=task.task.id)
    return prepared


def _told(probed: Probed) -> tuple[str, ...]:
    """Advice is left out, since how much of it there is depends on the time that the runs took."""
    serious = (finding for finding in probed.findings if finding.effect != "advisory")
    return tuple(f"{finding.rule}: {finding.path or 'the task'}: {finding.message}" for finding in serious)
