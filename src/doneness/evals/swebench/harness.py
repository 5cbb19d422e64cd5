"""The official SWE-bench harness, run as a program."""

import os
import secrets
import shutil
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import msgspec

from doneness.errors import InputError
from doneness.evals.jobs import CancelledError, Job
from doneness.evals.sandboxes.docker import Sweeper, client_variables
from doneness.evals.swebench.reports import REPORT, RUN_LOG, TEST_OUTPUT, read_report
from doneness.files.scratch import scratch_folder
from doneness.model.evaluation import EvalTask, Judgement
from doneness.repo.disk import text_of
from doneness.repo.environments import environment_of
from doneness.runners.process import run_process

PYTHON_VARIABLE = "DONENESS_SWEBENCH_PYTHON"
_MODEL = "trial"
_NEEDED_SINCE_5 = ("eval_script", "log_parser", "eval_type")


def harness_python(task: EvalTask) -> str:
    """The harness has many dependencies, so it may live in an environment of its own."""
    program = shutil.which("swebench")
    environment = environment_of(Path(program).resolve()) if program else None
    python = os.environ.get(PYTHON_VARIABLE) or (environment and str(environment.python))
    if not python and not find_spec("swebench"):
        raise InputError(
            f"{task.id} needs the SWE-bench harness; run `pip install swebench`, or set {PYTHON_VARIABLE}."
        )
    python = python or sys.executable
    installed = environment_of(Path(python))
    recent = installed and any(any(site.glob("swebench-[5-9].*.dist-info")) for site in installed.sites)
    if recent and (lacking := [name for name in _NEEDED_SINCE_5 if name not in task.swebench]):
        raise InputError(f"The record of {task.id} has no {lacking[0]}; use current records, or install swebench 4.")
    return python


def official_verdict(job: Job, patch: bytes) -> tuple[Judgement, dict[str, bytes]]:
    task, run_id = job.task, f"doneness-{secrets.token_hex(8)}"
    if not patch:
        return Judgement(False, "nothing-changed", "The agent changed no file."), {}
    prediction = {"instance_id": task.id, "model_name_or_path": _MODEL, "model_patch": patch.decode(errors="replace")}
    argv = [harness_python(task), "-m", "swebench.harness.run_evaluation", "--run_id", run_id, "--max_workers", "1"]
    argv += ["--dataset_name", "instances.json", "--predictions_path", "predictions.jsonl"]
    argv += ["--timeout", f"{task.test_seconds:.0f}"]
    with scratch_folder() as folder, closing(Sweeper(f"name={run_id}")):
        (folder / "instances.json").write_bytes(msgspec.json.encode([task.swebench]))
        (folder / "predictions.jsonl").write_bytes(msgspec.json.encode(prediction) + b"\n")
        done = run_process(argv, cwd=folder, env=client_variables(), timeout=task.test_seconds + 3600)
        if job.cancelled:
            raise CancelledError("The run was interrupted.")
        logs = folder / "logs/run_evaluation" / run_id / _MODEL / task.id
        kept = [name for name in (REPORT, TEST_OUTPUT, RUN_LOG) if (logs / name).is_file()]
        files = {f"swebench/{name}": (logs / name).read_bytes() for name in kept}
        if REPORT in kept:
            return read_report(logs / REPORT)[task.id], files
        if "Test timed out" in text_of(logs / RUN_LOG):
            return Judgement(False, "unresolved", "The official harness's tests ran out of time."), files
    said = " ".join(done.output.split())[-300:]
    return Judgement(None, detail=f"the official harness gave no report ({said})"), files
