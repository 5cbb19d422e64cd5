"""`audit run`: prepare, hand a copy of the bundle to any agent, and finalize what it gives back."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from doneness.agents.local import anchored, logged_argv, require_program, trajectories
from doneness.agents.preset import OUTPUT_FILE, Assignment, Preset
from doneness.agents.table import preset_for
from doneness.audit.bundle import ANSWER, BUNDLE, FORM, INSTRUCTIONS
from doneness.audit.finalize import Submission, finalize
from doneness.audit.prepare import Order, prepare
from doneness.errors import InputError
from doneness.files.scratch import scratch_folder
from doneness.limits import LARGEST_SETTINGS
from doneness.model.result import Result
from doneness.runners.process import Finished, run_process
from doneness.runners.sandbox import require_sandbox
from doneness.verify.request import Progress

RETURNED = "returned"
_WITHHELD = ("DONENESS_", "GIT_", "OLDPWD")


class Commission(Struct, frozen=True, kw_only=True):
    reviewer: str
    model: str = ""
    max_usd: float | None = None
    timeout: float = 1800.0
    reproduce: bool = False


def run_audit(order: Order, commission: Commission, progress: Progress) -> Result:
    if not commission.reviewer.strip():
        raise InputError("--reviewer is empty; give an agent's name or a shell command.")
    preset = preset_for(anchored(commission.reviewer))
    require_program(preset)
    if commission.max_usd is not None and "max_usd" not in preset.limits:
        raise InputError("this reviewer cannot hold itself to --max-usd; limit it with --timeout instead.")
    if commission.reproduce:
        require_sandbox()
    prepare(order, progress)
    progress("waiting for the reviewer")
    review, transcript = _consult(preset, commission, order.folder)
    given = Submission(folder=order.folder, review=review, transcript=transcript, reproduce=commission.reproduce)
    return finalize(given, progress)


def _consult(preset: Preset, commission: Commission, folder: Path) -> tuple[Path, Path]:
    """The copy lies outside the project, so that no key, miss or instruction file is around it."""
    returned = folder / RETURNED
    returned.mkdir()
    review, transcript = returned / ANSWER, returned / "transcript.txt"
    with scratch_folder() as scratch:
        copy = Path(shutil.copytree(folder / BUNDLE, scratch / BUNDLE))
        form = (copy / FORM).read_text("utf-8")
        prompt = f"{(copy / INSTRUCTIONS).read_text('utf-8')}\nThis is `{FORM}`:\n\n```json\n{form}```\n"
        job = Assignment(
            prompt=prompt, folder=copy, scratch=copy.parent, model=commission.model, max_usd=commission.max_usd
        )
        done, output = _run(preset, job, commission.timeout, transcript)
        written = [file for file in (copy / ANSWER, copy / FORM) if file.is_file() and not file.is_symlink()]
        answers = [file for file in written if file.name == ANSWER or file.read_bytes() != form.encode()]
        if answers:
            shutil.copyfile(answers[0], review)
        elif printed := [each for each in _reviews_in(output) if each != json.loads(form)]:
            review.write_text(json.dumps(printed[-1], indent=2), encoding="utf-8")
    if done.exit_code != 0 or not review.exists():
        how = f"did not end within {commission.timeout:g} s" if done.timed_out else f"exited {done.exit_code}"
        what = f"check {review} and give it to `doneness audit finalize`" if review.exists() else "it gave no review"
        raise InputError(f"the reviewer {how}; {what}, and its output is in {transcript}.")
    return review, transcript


def _run(preset: Preset, job: Assignment, timeout: float, transcript: Path) -> tuple[Finished, str]:
    launch, log = preset.launch(job), job.scratch / OUTPUT_FILE
    env = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)} | launch.env
    env |= {
        "PWD": str(job.folder),
        "DONENESS_BUNDLE": str(job.folder),
        "DONENESS_REVIEW_FILE": str(job.folder / ANSWER),
    }
    done = run_process(logged_argv(job, launch), cwd=job.folder, env=env, timeout=timeout, stdin=launch.stdin.encode())
    with log.open("rb") as file:
        output = file.read(LARGEST_SETTINGS).decode(errors="replace")
    with transcript.open("wb") as kept:
        kept.write(f"--- prompt\n{job.prompt}".encode())
        for source in [log, *trajectories(preset, job, env, output)]:
            kept.write(f"\n--- {source.name}\n".encode())
            with source.open("rb") as file:
                shutil.copyfileobj(file, kept)
    return done, output


def _reviews_in(text: str) -> Iterator[object]:
    """Reviews among prose, or inside the strings of an agent's own JSON output."""
    decoder, end = json.JSONDecoder(), 0
    for opening in re.finditer(r'\{\s*"', text if "claim_results" in text else ""):
        if opening.start() < end:
            continue
        try:
            value, end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        yield from _reviews_among(value)


def _reviews_among(value: object) -> Iterator[object]:
    if isinstance(value, dict) and "claim_results" in value:
        yield value
    elif isinstance(value, str):
        yield from _reviews_in(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _reviews_among(item)
