"""Run the exact commands that a named person approved, and nothing else: no shell, no set-up, no controls."""

import os
import shlex
from collections.abc import Iterable

from msgspec.structs import replace

from doneness.judge import recorded as judge
from doneness.judge.secrets import mask
from doneness.judge.tasks import unobserved
from doneness.model.recorded import Allowlist, RecordedRun, output_digest
from doneness.model.result import Observation, Result, RunRecord
from doneness.model.settings import Settings
from doneness.model.task import Check
from doneness.repo.workspace import open_workspace
from doneness.runners.process import Finished, run_process
from doneness.verify.request import Progress
from doneness.verify.subject import Subject


def allowed(commands: Iterable[str], allowlist: Allowlist) -> dict[str, tuple[str, ...]]:
    """The commands that are on the list, word for word, each with its words."""
    listed = {_words(command) for command in allowlist.commands}
    return {command: words for command in commands if (words := _words(command)) and words in listed}


def _words(command: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(command))
    except ValueError:
        return ()


def run_allowed(
    result: Result,
    allowlist: Allowlist,
    subject: Subject,
    settings: Settings,
    digest_of: judge.DigestOf,
    progress: Progress,
) -> Result:
    written = judge.checks_by_id(result.tasks)
    waiting = [written.get(c.id) or Check(c.id, command=c.command) for c in result.checks if c.detail == judge.NOT_RUN]
    commands = allowed((check.command for check in waiting), allowlist)
    if not commands:
        return result
    finished = _run(dict.fromkeys(commands.values()), allowlist, subject, settings, progress)
    judged, records = {}, []
    for check in (check for check in waiting if check.command in commands):
        ran = finished[commands[check.command]]
        output = mask(ran.output, os.environ)
        run = RecordedRun(
            "", check.command, exit_code=ran.exit_code, stdout=output, output_digest=output_digest(output)
        )
        late = unobserved(check, f"it took longer than the allowlist's {allowlist.timeout:g} s")
        judged[check.id] = late if ran.timed_out else judge.judge_run(check, run, "executed", digest_of)
        records.append(
            RunRecord(check.id, "delivered", check.command, ran.exit_code, round(ran.seconds, 3), output=output)
        )
    message = f"Only commands that {allowlist.approved_by} approved were run, so nothing shows that they could fail."
    note = Observation("partial-evidence", message, fix="Verify without --allowlist to have the controls run too.")
    return judge.with_judgements(replace(result, runs=(*result.runs, *records)), judged, [note], settings.policy)


def _run(
    commands: Iterable[tuple[str, ...]], allowlist: Allowlist, subject: Subject, settings: Settings, progress: Progress
) -> dict[tuple[str, ...], Finished]:
    finished = {}
    env = {name: value for name, value in os.environ.items() if not name.startswith("DONENESS_")}
    with open_workspace(subject.repo, settings.carry, head=subject.head) as workspace:
        for words in commands:
            progress(f"running {shlex.join(words)}")
            workspace.sync(subject.snapshot)
            inside = workspace.environment(env)
            finished[words] = run_process(words, cwd=workspace.root, env=inside, timeout=allowlist.timeout)
    return finished
