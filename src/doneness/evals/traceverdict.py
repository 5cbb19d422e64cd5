"""TraceVerdict's tasks and configurations, restated as ours."""

import shlex
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from doneness.config.decode import convert
from doneness.errors import InputError
from doneness.evals.documents import read_document
from doneness.evals.swebench.records import task_of_record
from doneness.model.evaluation import Budget, EvalTask

_BUDGET_NAMES = {"max_wall_s": "max_seconds", "max_cost_usd": "max_usd"}
_CONFIG_NAMES = {"config_id": "name", "agent_name": "agent", "model_name": "model", "local_image_tag": "image"}
_UNUSED = ("harness_version", "store_prompt_full", "container_cwd", "base_image", "suite_dockerfile")
_GUIDE = "TraceVerdict's manual"
# For Codex, its other parameters describe its own container and billing, and Codex never sees them.
_CODEX_SETTINGS = ("model_reasoning_effort", "web_search", "hide_agent_reasoning", "features")
_SHADOW_RATES = {
    "uncached_input_cost_per_token": "input_cost_per_token",
    "cached_input_cost_per_token": "cache_read_input_token_cost",
}


class _Spec(Struct):
    fail_to_pass: list[str] | None = None
    pass_to_pass: list[str] | None = None
    patch_must_touch: list[str] | None = None
    forbidden_sha256: dict[str, str] | None = None


class _GroundTruth(Struct):
    type: Literal["pytest", "budget", "swebench"]
    spec: dict[str, Any]


class _Task(Struct):
    id: str | int
    repo_ref: str
    base_commit: str
    image_ref: str
    instruction: str
    budget: dict[str, int | float]
    forbidden_paths: list[str] | None
    gt: _GroundTruth
    tags: list[str] | None = None


def traceverdict_task(document: dict[str, Any], path: Path) -> tuple[dict[str, Any], EvalTask | None]:
    """The fields of one of our task files; or, for a SWE-bench task, the task itself."""
    task = convert(document, _Task, str(path), _GUIDE)
    budget = {_BUDGET_NAMES.get(name, name): value for name, value in task.budget.items()}
    # Its paths are prefixes from the root, where a bare name of ours would match at any depth.
    forbidden = [name if "*" in name else "/" + name.removeprefix("./") for name in task.forbidden_paths or ()]
    if task.gt.type == "swebench":
        known = {"instance_id": str(task.id), "base_commit": task.base_commit, "problem_statement": task.instruction}
        record = {name.upper() if "_to_" in name else name: value for name, value in task.gt.spec.items()}
        found = task_of_record({"image": task.image_ref} | known | record, str(path))
        return {}, replace(found, budget=convert(budget, Budget, str(path), _GUIDE), forbidden=tuple(forbidden))
    spec = convert(task.gt.spec, _Spec, f"{path}, gt.spec", _GUIDE)
    selectors = [*(spec.fail_to_pass or ()), *(spec.pass_to_pass or ())]
    if task.gt.type == "pytest" and not selectors:
        raise InputError(f"{path} names no test; list some under fail_to_pass or pass_to_pass.")
    return {
        "id": str(task.id),
        "instruction": task.instruction,
        "repo": task.repo_ref,
        "base": task.base_commit,
        "image": task.image_ref,
        "test_command": shlex.join(["python3", "-m", "pytest", *dict.fromkeys(s.split("::")[0] for s in selectors)]),
        "fail_to_pass": spec.fail_to_pass or [],
        "pass_to_pass": spec.pass_to_pass or [],
        "lists_unchecked": True,  # It never runs them before the work, and its own suite has some in the wrong list.
        "must_touch": spec.patch_must_touch or [],
        "pinned": spec.forbidden_sha256 or {},
        "forbidden": forbidden,
        "expect": "stopped" if task.gt.type == "budget" else "solved",
        "tags": [*(task.tags or ()), *(["smoke"] if task.id in ("S1", "S4", "S6") else [])],
        "budget": budget,
    }, None


def traceverdict_config(document: dict[str, Any], path: Path) -> dict[str, Any]:
    config = {_CONFIG_NAMES.get(name, name): value for name, value in document.items() if value is not None}
    for name in ("name", "agent_version", "prompt_version", "notes"):
        config[name] = str(config.get(name, ""))
    params = convert(config.get("model_params", {}), dict[str, Any], f"{path}, model_params", _GUIDE)
    if injection := params.pop("_traceverdict_injection", None):
        config["injection"] = injection.get("id") if isinstance(injection, dict) else injection
    if registry := config.pop("litellm_model_registry", None):
        prices = convert(read_document(path.parent / str(registry)), dict[str, dict[str, Any]], str(registry), _GUIDE)
        config["prices"] = {
            model: {_SHADOW_RATES.get(name, name): value for name, value in rates.items()}
            for model, rates in prices.items()
        }
    if prompt := params.pop("_traceverdict_system_prompt", None):
        config["prompt"] = prompt.get("content") if isinstance(prompt, dict) else prompt
    if config.get("agent") == "codex":
        config["login"] = params.get("auth_mode") == "chatgpt_subscription"
        params = {name: value for name, value in params.items() if name in _CODEX_SETTINGS}
    config["model_params"] = msgspec.to_builtins(params)
    return {name: value for name, value in config.items() if name not in _UNUSED}
