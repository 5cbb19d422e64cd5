"""Codex's hooks. It runs only those that the user has trusted, and says nothing of the others."""

import os
import re
from pathlib import Path

from doneness.agents.home import home_of
from doneness.agents.hooking.entries import our_entries
from doneness.agents.hooking.protocol import TIMEOUT_SECONDS, Client, Json, Obstacle, table

_TRUST = "Start `codex` here, trust the project, and trust the doneness hooks when it asks (or under /hooks)."
_LONGEST_INTERRUPT_SECONDS = 3


def _home() -> Path:
    return home_of(os.environ, "CODEX_HOME", ".codex")


def _obstacles(path: Path, settings: Json) -> list[Obstacle]:
    import tomllib

    entries, config_file = our_entries(settings), _home() / "config.toml"
    if not entries:
        return []
    try:
        config = tomllib.loads(config_file.read_text("utf-8-sig")) if config_file.exists() else {}
    except ValueError as error:
        return [Obstacle(f"{config_file} cannot be read: {error}.", "Correct that file.")]
    if table(config, "features").get("hooks") is False:
        return [Obstacle(f"{config_file} switches all hooks off.", "Run `codex features enable hooks`.")]
    states = table(table(config, "hooks"), "state")
    skipped = []
    for entry in entries:
        event = re.sub("(?<=.)(?=[A-Z])", "_", entry.event).lower()
        state = table(states, f"{path}:{event}:{entry.group}:{entry.position}")
        if not state.get("trusted_hash") or state.get("enabled") is False:
            skipped.append(entry.event)
    cause = f"Codex silently skips hooks that you have not trusted and enabled: {', '.join(skipped)}."
    return [Obstacle(cause, _TRUST)] if skipped else []


CLIENT = Client(
    name="codex",
    title="Codex",
    folder=".codex",
    file="hooks.json",
    home=_home,
    timeout=lambda event: _LONGEST_INTERRUPT_SECONDS if event == "Interrupt" else TIMEOUT_SECONDS,
    obstacles=_obstacles,
    next_step=f"Codex silently skips hooks until you trust them. {_TRUST}",
)
