"""Do again what a recorded trial did, with no model and no network, and see whether the same comes of it."""

from pathlib import Path

from msgspec import Struct

from doneness.errors import InputError
from doneness.evals.attempt import PATCH, TRAJECTORY
from doneness.evals.jobs import Job, open_site
from doneness.evals.judging import judge
from doneness.evals.records import Records
from doneness.evals.stage import Stage, trial_folder
from doneness.model.evaluation import Changes, Judgement, Trial
from doneness.model.trace import Command, Edit
from doneness.repo.disk import inside, write_files
from doneness.repo.editing import Trees
from doneness.repo.trees import TreeFiles
from doneness.traces.read import read_trace


class Replay(Struct, frozen=True, kw_only=True):
    trial: str
    task: str
    matches: bool
    patch_matches: bool | None
    """None where there is no trajectory, so that only the recorded patch could be judged again."""
    verdict_matches: bool
    commands: int
    restored_edits: int
    """A trace does not hold the text of an editing tool's change, so the file is taken from the recorded patch."""
    differing_files: list[str]
    differing_exits: list[str]
    drifted: bool
    recorded: Judgement
    replayed: Judgement


def replay(records: Records, trial: Trial) -> Replay:
    if trial.judgement is None or trial.passed is None:
        raise InputError(f"The trial {trial.id} has no verdict to compare with ({trial.reason}); finish it first.")
    job = Job(records.task(trial.task_digest), records.configuration(trial.config), private=records.private)
    recorded, steps = records.artifact(trial, PATCH), _steps(records, trial)
    with trial_folder() as root, open_site(job) as site:
        stage, trees = Stage(site, root), Trees(site.frozen.repo)
        was = trees.apply(site.frozen.tree, Changes(recorded))
        exits = _perform(stage, steps or [], was)
        site.box.close()
        patch = recorded if steps is None else stage.patch()
        differing = trees.changed(was, trees.apply(site.frozen.tree, Changes(patch)))
        drifted = site.environment() != trial.attempt.environment
    judgement, _ = judge(job, patch, trial.attempt.ending)
    same_verdict = (judgement.passed, judgement.reason) == (trial.passed, trial.judgement.reason)
    return Replay(
        trial=trial.id,
        task=trial.task,
        matches=same_verdict and not differing,
        patch_matches=None if steps is None else not differing,
        verdict_matches=same_verdict,
        commands=sum(isinstance(step, Command) for step in steps or ()),
        restored_edits=sum(isinstance(step, Edit) for step in steps or ()),
        differing_files=list(differing),
        differing_exits=exits,
        drifted=drifted,
        recorded=trial.judgement,
        replayed=judgement,
    )


def _steps(records: Records, trial: Trial) -> list[Command | Edit] | None:
    own = [name for name in trial.artifacts if name.startswith(TRAJECTORY)]
    main = next((name for name in own if "/" not in name), None)
    if main is None:
        return None
    for name in own:
        records.artifact(trial, name)
    trace = read_trace(records.folder_of(trial) / main, related=True)
    steps = [event for session in trace.sessions for event in session.events if isinstance(event, Command | Edit)]
    steps = [step for step in steps if not (isinstance(step, Command) and step.refused)]
    return sorted(steps, key=lambda step: step.time or 0) if len(trace.sessions) > 1 else steps


def _perform(stage: Stage, steps: list[Command | Edit], recorded_tree: str) -> list[str]:
    """Returns the commands that end otherwise than they did."""
    site, differing = stage.site, []
    limit = min(site.job.task.budget.max_seconds, site.job.task.test_seconds)
    with TreeFiles(site.frozen.repo, recorded_tree) as recorded:
        for step in steps:
            if isinstance(step, Command):
                done = stage.run(["bash", "-c", step.text], limit, site.folder / step.cwd)
                if step.exit_code is not None and done.exit_code != step.exit_code:
                    differing.append(step.text)
            elif (path := Path(site.folder, step.path)).is_relative_to(site.folder) and ".." not in path.parts:
                name = path.relative_to(site.folder).as_posix()
                _restore(stage.work, name, recorded.read(name))
    return differing


def _restore(work: Path, name: str, content: bytes | None) -> None:
    path = inside(work, name)
    mode = path.lstat().st_mode if path.is_file() else None
    write_files(work, {name: content})
    if content is not None and mode and mode & 0o100:
        path.chmod(0o755)
