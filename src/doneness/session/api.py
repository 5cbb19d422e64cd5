"""The one entry point for a client's events."""

import time
from pathlib import Path

from doneness.agents.hooking.protocol import Event, Reply
from doneness.errors import InputError
from doneness.repo.repository import Repository, find_repository
from doneness.repo.snapshot import take_snapshot
from doneness.session import baseline, wording
from doneness.session.jobs import Job
from doneness.session.state import Desk, hooks_folder, load_worker, note_firing, save_worker, sole_holder
from doneness.session.stop import on_stop

_FORGOTTEN_AFTER_SECONDS = 60 * 86400


def handle(event: Event, deadline: float) -> Reply:
    """`deadline`, on the monotonic clock, is when a stop ends its wait for the checks."""
    repo = _repository(event)
    if repo is None:
        return Reply()
    note_firing(repo, event.client, event.name)
    desk = Desk(repo, event.session, event.agent)
    with sole_holder(desk.folder / "lock") as held:
        if not held:
            return Reply()  # The hook is installed twice, and the other copy answers.
        snapshot, trouble = _snapshot(repo, event)
        if event.moment == "stop":
            return on_stop(desk, event, snapshot, trouble, deadline)
        if event.moment == "subagent_start":
            _on_subagent_start(desk, snapshot)
        elif event.moment == "interrupt":
            _on_interrupt(desk, snapshot)
        else:
            return _on_turn(desk, event, snapshot)
        return Reply()


def _repository(event: Event) -> Repository | None:
    """An agent that steps out of the project, or into a submodule or clone inside it, still answers for the project."""
    here = find_repository(event.folder) if event.folder.is_dir() else None
    if not event.project or (here and here.root == Path(event.project)):
        return here
    project = find_repository(Path(event.project))
    if here and project and here.common_dir != project.common_dir and here.root.is_relative_to(project.root):
        return project
    return here or project


def _snapshot(repo: Repository, event: Event) -> tuple[str, str]:
    """The snapshot, or else why there is none, as in the middle of a conflict."""
    inside = bool(event.transcript) and Path(event.transcript).is_relative_to(repo.root)
    try:
        return take_snapshot(repo, [event.transcript] if inside else ()), ""
    except InputError as error:
        return "", str(error)


def _on_turn(desk: Desk, event: Event, snapshot: str) -> Reply:
    repo, worker = desk.repo, desk.load()
    if worker is None:
        if snapshot:
            _forget_old_sessions(repo)
            fresh = baseline.begin(repo, snapshot, _local_settings(repo))
            desk.save(fresh._replace(rest=snapshot if event.moment == "start" else ""))
        return Reply()
    if event.moment == "start":
        return Reply()  # A resume or a compaction.
    if event.from_user and wording.BLOCK_OPENING not in event.prompt:
        if worker.rest and snapshot:
            worker = baseline.absorb_users_changes(repo, worker, snapshot)
        worker = worker._replace(rounds=0, blocked=False, heard=0)
    outcome = Job(desk.folder).take_late_outcome()
    desk.save(worker._replace(rest="", judged="" if outcome and not outcome.complete else worker.judged))
    return wording.late_report(outcome, current=outcome.snapshot == snapshot) if outcome else Reply()


def _on_interrupt(desk: Desk, snapshot: str) -> None:
    if snapshot and (worker := desk.load()):
        desk.save(baseline.absorb_arrivals(desk.repo, worker, snapshot)._replace(rest=snapshot))


def _on_subagent_start(desk: Desk, snapshot: str) -> None:
    """A subagent answers for its own changes, and not for those that its parent has half made."""
    if not snapshot:
        return
    parent = Desk(desk.repo, desk.session)
    others = {folder: load_worker(folder) for folder in desk.shared.glob(f"{parent.folder.name}-*")}
    busy = {folder: other for folder, other in others.items() if other and not other.rest and folder != desk.folder}
    for folder, other in busy.items():
        save_worker(folder, other._replace(in_company=True))
    above = parent.load()
    worker = desk.load() or baseline.begin(desk.repo, snapshot, above.local if above else None)
    if worker.rest:
        worker = baseline.absorb_users_changes(desk.repo, worker, snapshot)
    desk.save(worker._replace(rest="", rounds=0, in_company=bool(busy)))


def _local_settings(repo: Repository) -> str:
    import msgspec

    from doneness.config.local import load_local

    return msgspec.json.encode(load_local(repo.state_dir)).decode()


def _forget_old_sessions(repo: Repository) -> None:
    import shutil

    for folder in (hooks_folder(repo) / "sessions").glob("*/"):
        used = max(path.stat().st_mtime for path in (folder, *folder.glob("*/")))
        if time.time() - used > _FORGOTTEN_AFTER_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
