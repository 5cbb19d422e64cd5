"""Claude Code's hooks."""

import os
from pathlib import Path

from doneness.agents.home import home_of
from doneness.agents.hooking.protocol import Client, Event, Json, Obstacle, table

_NOT_AGENTS = ("shell", "monitor")


def _refine(event: Event, document: Json) -> Event | None:
    if event.agent and document.get("agent_type") == "":
        return None  # One of the client's own side tasks, such as a summary.
    listed = document.get("background_tasks")
    tasks = [task if isinstance(task, dict) else {} for task in listed] if isinstance(listed, list) else []
    return event._replace(
        from_user=not event.prompt.startswith("<task-notification>"),
        background=bool(tasks),
        background_edits=any(task.get("type") not in _NOT_AGENTS for task in tasks),
    )


def _obstacles(path: Path, settings: Json) -> list[Obstacle]:
    switched_off = Obstacle(f"{path} switches all hooks off.", "Remove `disableAllHooks` from that file.")
    return [switched_off] if settings.get("disableAllHooks") else []


CLIENT = Client(
    name="claude",
    title="Claude Code",
    folder=".claude",
    file="settings.json",
    personal_file="settings.local.json",
    home=lambda: home_of(os.environ, "CLAUDE_CONFIG_DIR", ".claude"),
    refine=_refine,
    project_variable="CLAUDE_PROJECT_DIR",
    obstacles=_obstacles,
    # Those before 2.1.101 skip a settings file that names an event which they do not know.
    next_step="Start a new session of Claude Code 2.1.101 or later.",
    has_plugin=lambda settings: any(
        name.startswith("doneness@") and enabled for name, enabled in table(settings, "enabledPlugins").items()
    ),
)
