"""SWE-bench instances as tasks."""

import ast
import shlex
from pathlib import Path
from typing import Any

from msgspec import Struct

from doneness.config.decode import convert, json_records
from doneness.errors import InputError
from doneness.limits import LARGEST_DOCUMENT
from doneness.model.evaluation import Budget, Changes, EvalTask

_GUIDE = "docs/evals-tasks.md"


class _Record(Struct):
    instance_id: str
    problem_statement: str
    base_commit: str
    FAIL_TO_PASS: str | list[str] = []
    PASS_TO_PASS: str | list[str] = []
    patch: str = ""
    test_patch: str = ""
    image: str = ""


def read_records(path: Path) -> list[EvalTask]:
    return [task_of_record(record, f"{path}, record {n}") for n, record in json_records(path, LARGEST_DOCUMENT)]


def task_of_record(document: dict[str, Any], origin: str) -> EvalTask:
    record = convert(document, _Record, origin, _GUIDE)
    to_fix, to_keep = _names(record.FAIL_TO_PASS, origin), _names(record.PASS_TO_PASS, origin)
    public_name = record.instance_id.lower().replace("__", "_1776_")
    image = record.image or f"swebench/sweb.eval.x86_64.{public_name}:latest"
    # Only pytest's ids say how to run the tests. Otherwise our verifier reads the patch, and runs nothing.
    by_pytest = bool(to_fix) and all("::" in name for name in to_fix)
    files = dict.fromkeys(name.split("::")[0] for name in (*to_fix, *to_keep) if "::" in name)
    return EvalTask(
        id=record.instance_id,
        instruction=record.problem_statement,
        base=record.base_commit,
        image=image,
        test_command=shlex.join(["python3", "-m", "pytest", *files]) if by_pytest else "",
        test_seconds=1800.0,
        # The records cut a parametrised id at its first space.
        fail_to_pass=tuple(dict.fromkeys(name if name.endswith("]") else name.split("[")[0] for name in to_fix)),
        hidden=Changes(record.test_patch.encode()),
        solution=Changes(record.patch.encode()),
        budget=Budget(max_steps=250, max_seconds=3600.0, max_usd=3.0),
        swebench=document | {"image": image, "FAIL_TO_PASS": to_fix, "PASS_TO_PASS": to_keep},
    )


def _names(value: str | list[str], origin: str) -> list[str]:
    """Published records hold the list as JSON text, and some copies as Python's."""
    if isinstance(value, list):
        return value
    try:
        return convert(ast.literal_eval(value), list[str], origin, _GUIDE)
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        raise InputError(f"{origin}: {value[:60]!r} is not a list of tests; write it as a JSON list.") from None
