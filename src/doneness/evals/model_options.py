"""A configuration's model parameters, prices and injection, in the form that each agent takes."""

import re
from pathlib import Path
from typing import Any

import msgspec

from doneness.evals.configuration import flattened
from doneness.evals.injections import injection_named
from doneness.evals.sandboxes.docker import Docker
from doneness.evals.stage import Stage
from doneness.model.evaluation import Configuration
from doneness.repo.disk import write_files

SHIMS = Path(__file__).with_name("shims")
_SWE_AGENTS_OWN = ("temperature", "top_p", "retry")


def model_variables(config: Configuration) -> dict[str, str]:
    if config.agent != "mini-swe-agent":
        return {"DONENESS_MODEL_PARAMS": _json(config.model_params)} if config.model_params else {}
    shimmed = "model_class" in _injected(config).get("model", ())
    return {"PYTHONPATH": str(SHIMS), "DONENESS_INJECTION": config.injection} if shimmed else {}


def model_options(stage: Stage) -> list[str]:
    config, registry = stage.site.job.config, stage.out / "registry.json"
    pricing = {"litellm_model_registry": str(registry)} if config.prices else {}
    if config.prices:
        registry.write_text(_json(config.prices))
    if config.agent == "codex":
        return [f"--config={key}={_json(value)}" for key, value in flattened(config.model_params).items()]
    if config.agent == "swe-agent":
        return [f"--agent.model.{key}={value}" for key, value in (_swe_agent_model(config) | pricing).items()]
    if config.agent != "mini-swe-agent":
        return []
    # Left to itself it crashes on a model that LiteLLM cannot price. The meter holds it to its budget either way.
    model = {"model_kwargs": _for_litellm(config.model, config.model_params), "cost_tracking": "ignore_errors"}
    trial = {"model": model | pricing, "environment": _mini_environment(stage)}
    layers = {"trial.yaml": trial, "fault.yaml": _injected(config)}
    write_files(stage.out, {name: msgspec.yaml.encode(layer) for name, layer in layers.items()})
    return [f"--config={stage.out / name}" for name in layers]


def _for_litellm(model: str, params: dict[str, Any]) -> dict[str, Any]:
    """LiteLLM silently drops `thinking` for an OpenAI-style endpoint, such as DeepSeek's, unless it is in the body."""
    if "thinking" not in params or re.search("anthropic|claude|gemini", model):
        return params
    rest = {name: value for name, value in params.items() if name != "thinking"}
    return rest | {"extra_body": {**params.get("extra_body", {}), "thinking": params["thinking"]}}


def _swe_agent_model(config: Configuration) -> dict[str, Any]:
    params = config.model_params
    own = flattened({name: params[name] for name in _SWE_AGENTS_OWN if name in params})
    rest = {name: value for name, value in params.items() if name not in (*_SWE_AGENTS_OWN, "completion_kwargs")}
    completion = _for_litellm(config.model, {**params.get("completion_kwargs", {}), **rest})
    return own | ({"completion_kwargs": _json(completion)} if completion else {})


def _mini_environment(stage: Stage) -> dict[str, Any]:
    site, env = stage.site, stage.env | {"PYTHONPATH": stage.env.get("PYTHONPATH", "")}
    if not isinstance(site.box, Docker):
        return {"env": env}
    return {
        "environment_class": "docker",
        "image": site.box.image.id,
        "cwd": str(site.folder),
        "env": env | {"PATH": site.box.search_path},
        "run_args": site.box.options(stage.mounts(), network=False),
        "container_timeout": f"{site.job.task.budget.max_seconds + 60:.0f}",
        "interpreter": ["bash", "-c"],
    }


def _injected(config: Configuration) -> dict[str, Any]:
    return injection_named(config.injection, config).mini if config.injection else {}


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
