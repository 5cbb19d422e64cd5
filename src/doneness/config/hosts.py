"""What each host can and cannot enforce: the shipped table, and the user's own entries."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from platformdirs import user_config_path

from doneness.config.decode import convert, parse_json, parse_toml
from doneness.errors import InputError
from doneness.files.reading import read_file

CAPABILITIES = {
    "blocks_stop": "It keeps an agent working when the verdict is `fail`.",
    "subagents": "It does so for subagents too.",
    "session_base": "It tells the agent's changes from the user's.",
    "reports_later": "It brings a slow suite's verdict to the next turn.",
    "gate": "It can refuse a push, a merge or a close on the verdict.",
    "commands": "It offers the steps from specification to verification as commands.",
    "instructions": "It gives the agent our instructions, which the agent may ignore.",
}
# Mergen's manifests are read as they are. Its other keys say how a host is set up, and not what it enforces.
_MERGEN = {"verify_gate": "gate", "command_suite": "commands", "passive_rules": "instructions"}
_MERGEN_ONLY = (
    *("slash_commands", "lifecycle_hooks", "settings_registration", "project_bootstrap", "workflow_orchestration"),
)
_GUIDE = "docs/hooks.md"


class Host(Struct, frozen=True, forbid_unknown_fields=True):
    host: str
    title: str
    capabilities: dict[str, bool]
    """One that is left out is unknown."""
    note: str = ""
    declared_in: str = ""
    """The user's file, whose word we take; empty for a shipped entry."""


def shipped_hosts() -> list[Host]:
    file = Path(__file__).with_name("hosts.toml")
    return convert(parse_toml(file.read_bytes(), file.name)["hosts"], list[Host], file.name, _GUIDE)


def load_hosts(root: Path | None, extra: Iterable[Path] = ()) -> list[Host]:
    """A later entry replaces an earlier one of the same name."""
    folders = [user_config_path("doneness") / "hosts", *([root / ".doneness" / "hosts"] if root else [])]
    files = [
        file for folder in folders for file in sorted(folder.glob("*")) if file.suffix.lower() in (".toml", ".json")
    ]
    return list({host.host: host for host in (*shipped_hosts(), *map(_read, [*files, *extra]))}.values())


def _read(file: Path) -> Host:
    parse = parse_json if file.suffix.lower() == ".json" else parse_toml
    host = convert(parse(read_file(file), str(file)), Host, str(file), _GUIDE)
    if not host.host.strip() or not host.title.strip():
        raise InputError(f"{file}: `host` or `title` is empty; give the host a name.")
    if unknown := set(host.capabilities) - {*CAPABILITIES, *_MERGEN, *_MERGEN_ONLY}:
        raise InputError(f"{file}: there is no capability {min(unknown)!r}; use {', '.join(CAPABILITIES)}.")
    stated = {_MERGEN.get(name, name): value for name, value in host.capabilities.items()}
    if stated.get("lifecycle_hooks") is False:
        stated = dict.fromkeys(("blocks_stop", "subagents", "session_base", "reports_later"), False) | stated
    return replace(host, capabilities=stated, declared_in=str(file))
