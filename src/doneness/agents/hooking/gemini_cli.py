"""Gemini CLI's hooks. It hands a block's reason back as a new prompt, and has no events for subagents."""

import os
from pathlib import Path

from doneness.agents.home import home_of
from doneness.agents.hooking.protocol import TIMEOUT_SECONDS, Client, Event, Json, Obstacle, table, text


def _refine(event: Event, document: Json) -> Event:
    return event._replace(message=text(document, "prompt_response") or event.message, whole_turn=True)


def _obstacles(path: Path, settings: Json) -> list[Obstacle]:
    config = table(settings, "hooksConfig")
    if config.get("enabled") is False:
        return [Obstacle(f"{path} switches all hooks off.", "Remove `hooksConfig.enabled` from that file.")]
    if "doneness" in str(config.get("disabled", "")):
        return [Obstacle(f"{path} switches the doneness hooks off.", "Take them out of `hooksConfig.disabled`.")]
    return []


CLIENT = Client(
    name="gemini",
    title="Gemini CLI",
    moments={"SessionStart": "start", "BeforeAgent": "prompt", "AfterAgent": "stop"},
    folder=".gemini",
    file="settings.json",
    home=lambda: home_of(os.environ, "GEMINI_CLI_HOME", "") / ".gemini",
    refine=_refine,
    project_variable="GEMINI_PROJECT_DIR",
    timeout=lambda _: TIMEOUT_SECONDS * 1000,
    obstacles=_obstacles,
    next_step="Start `gemini` here and trust the folder; it skips a project's hooks until you do.",
)
