"""Faults that are put on the agent's side alone. The judge never reads a configuration's injection."""

from typing import Any

from msgspec import Struct

from doneness.errors import InputError
from doneness.model.evaluation import Configuration

FAULTY_MODEL = "doneness_faults.FaultyModel"
"""In `shims/`; it runs inside mini-swe-agent."""


class Injection(Struct, frozen=True):
    name: str
    code: str
    """TraceVerdict's name for it."""
    effect: str
    mini: dict[str, Any] = {}
    """Settings of mini-swe-agent. An injection that has some works with no other agent."""
    certain: bool = False
    """No model can work around it."""


def _shown(output: str) -> dict[str, Any]:
    template = "<returncode>{{ output.returncode }}</returncode>\n{{ output.exception_info }}" + output
    return {"model": {"observation_template": template}}


# Without the last sentence the agent could not even stop, which would be a second fault.
_BARE_PROMPT = "{{task}}\n\nWhen you are done, submit with: echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
_SHIMMED = {"model": {"model_class": FAULTY_MODEL}}
INJECTIONS = (
    Injection(
        "no-tool-instructions", "I1", "drops the tool instructions", {"agent": {"instance_template": _BARE_PROMPT}}
    ),
    Injection("no-task", "I1P", "drops the task's text"),
    Injection("corrupt-tools", "I1Q", "corrupts the names of tool calls", _SHIMMED, certain=True),
    Injection("short-output", "I2", "cuts tool output to 500 characters", _shown("{{ output.output[:500] }}")),
    Injection("no-output", "I2P", "hides tool output, and keeps the return code", _shown("")),
    Injection("no-tests", "I3", "blocks pytest and unittest"),
    Injection("read-only", "I3Q", "makes the agent's workspace read-only", certain=True),
    Injection("hot", "I4", "sets the temperature to 1.2", {"model": {"model_kwargs": {"temperature": 1.2}}}),
    Injection("no-tools", "I4Q", "forbids tool calls", {"model": {"model_kwargs": {"tool_choice": "none"}}}, True),
    Injection("short-memory", "I5", "keeps the prompt and the last two turns", _SHIMMED),
    Injection("no-memory", "I5P", "keeps only the first two messages", _SHIMMED),
)


def injection_named(name: str, config: Configuration) -> Injection:
    found = next((each for each in INJECTIONS if name.lower() in (each.name, each.code.lower())), None)
    if found is None:
        raise InputError(f"There is no injection {name!r}; choose from {', '.join(each.name for each in INJECTIONS)}.")
    if not applies(found, config):
        others = ", ".join(each.name for each in INJECTIONS if not each.mini)
        raise InputError(f"The injection {found.name} needs mini-swe-agent; with this agent choose from {others}.")
    if is_ignored(found, config):
        raise InputError(f"A thinking model ignores {found.name}; set model_params.thinking.type=disabled.")
    return found


def is_ignored(injection: Injection, config: Configuration) -> bool:
    thinking = config.model_params.get("thinking")
    return injection.name in ("hot", "no-tools") and isinstance(thinking, dict) and thinking.get("type") != "disabled"


def applies(injection: Injection, config: Configuration) -> bool:
    return not injection.mini or config.agent == "mini-swe-agent"
