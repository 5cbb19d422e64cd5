"""Reading a configuration, deriving one from another, and writing one out."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from doneness.agents.table import named_preset
from doneness.config.decode import convert
from doneness.errors import InputError
from doneness.evals.documents import read_document
from doneness.evals.injections import injection_named
from doneness.evals.records import Records
from doneness.evals.traceverdict import traceverdict_config
from doneness.judge.secrets import mask
from doneness.model.evaluation import Configuration

GUIDE = "docs/evals.md"
REFERENCE = "reference"
"""The agent that applies a task's own solution, with no model."""
_TEXT_FIELDS = {field.name for field in msgspec.structs.fields(Configuration) if field.type is str}
_CREDENTIAL_KEY = re.compile(r"(?i)(api.?key|secret|password|authorization|_token)$")


def read_configuration(path: Path) -> Configuration:
    document, folder = read_document(path), path.resolve().parent
    if document.keys() & {"agent_name", "config_id"}:
        document = traceverdict_config(document, path)
    config = convert(document, Configuration, str(path), GUIDE)
    # Only the files that the command names are mounted, since their folder may hold the suite.
    mounts = [*config.mounts, *re.findall(r"\{here\}/([\w./-]+)", config.agent)]
    located = replace(
        config,
        name=config.name or path.stem,
        agent=config.agent.replace("{here}", shlex.quote(str(folder))),
        mounts=tuple(dict.fromkeys(str((folder / Path(mount).expanduser()).resolve()) for mount in mounts)),
    )
    return checked(located, str(path))


def chosen_configuration(
    records: Records, config: str | None, settings: Sequence[str], **given: str | None
) -> Configuration:
    """`given` has the options that are named for a setting."""
    changes = [*(f"{key}={value}" for key, value in given.items() if value), *settings]
    if config:
        return derive(
            read_configuration(Path(config)) if Path(config).is_file() else records.configuration(config), changes
        )
    if not (agent := given.get("agent")):
        raise InputError("No agent is named; give --config FILE, or --agent and --model.")
    plain = checked(Configuration(agent=agent, model=given.get("model") or ""), "--agent")
    stem = plain.agent if plain.agent.replace("-", "").isalnum() else f"command-{plain.id[:6]}"
    return derive(derive(plain, [f"name={'-'.join(filter(None, (stem, plain.model.rpartition('/')[2])))}"]), changes)


def derive(config: Configuration, settings: Sequence[str]) -> Configuration:
    """Each setting is KEY=VALUE, where dots in the key lead into a table and the value is JSON or plain text."""
    if not settings:
        return config
    document = msgspec.to_builtins(config)
    if any(setting.startswith("agent=") for setting in settings):
        document.pop("agent_version", None)
    for setting in settings:
        key, equals, text = setting.partition("=")
        *parents, last = key.strip().split(".")
        place = document
        for parent in parents:
            place = place.setdefault(parent, {}) if isinstance(place, dict) else None
        if not equals or not last or not isinstance(place, dict):
            raise InputError(f"--set {key} sets nothing; write KEY=VALUE, such as model_params.temperature=0.2.")
        place[last] = text if key.strip() in _TEXT_FIELDS or parents == ["env"] else _value(text)
    derived = checked(convert(document, Configuration, "--set", GUIDE), "--set")
    renamed = any(setting.startswith("name=") for setting in settings) or derived.id == config.id
    return derived if renamed else replace(derived, name=f"{config.name}+{derived.id[:6]}")


def injected(config: Configuration, injection: str) -> Configuration:
    if config.injection:
        raise InputError(f"{config.name} has the injection {config.injection} already; start from a healthy one.")
    faulty = derive(config, [f"injection={injection}"])
    return replace(faulty, name=f"{config.name}-{faulty.injection}")


def _value(text: str) -> Any:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text)
    return text


def checked(config: Configuration, origin: str) -> Configuration:
    if not config.agent.strip():
        raise InputError(f"{origin}: `agent` is empty; name an agent, or give a command.")
    if name := _credential_in(config):
        raise InputError(f"{origin}: `{name}` holds a credential; export it instead, and list its name in `pass_env`.")
    preset = named_preset(config.agent)
    config = replace(config, agent=preset.name if preset else config.agent)
    if config.model_params and preset and preset.name not in ("mini-swe-agent", "swe-agent", "codex"):
        raise InputError(f"{origin}: {preset.name} takes no `model_params`; give its own flags in `options`.")
    return replace(config, injection=injection_named(config.injection, config).name) if config.injection else config


def _credential_in(config: Configuration) -> str:
    texts = {"agent": config.agent, "options": " ".join(config.options), **config.env}
    params = {name: value for name, value in flattened(config.model_params).items() if isinstance(value, str)}
    for name, text in (texts | params).items():
        shown = "" if name.endswith("env_key") else re.sub(r"\$\{?\w+\}?", "", text)  # These only name a variable.
        if mask(shown, {name: shown}) != shown or (name in params and _CREDENTIAL_KEY.search(name)):
            return name
    return ""


def flattened(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in table.items():
        found |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return found


def as_toml(config: Configuration) -> bytes:
    try:
        return msgspec.toml.encode(config)
    except TypeError:
        raise InputError(f"{config.name} holds a null, which TOML cannot; write it to a .json file.") from None
