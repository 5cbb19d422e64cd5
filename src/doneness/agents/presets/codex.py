"""Codex. Its output is `codex exec` JSONL, whose first event names the thread, and so the rollout file."""

import re
from collections.abc import Mapping
from glob import escape

from doneness.agents.home import home_of
from doneness.agents.preset import Assignment, Launch, Preset, option


def _launch(job: Assignment) -> Launch:
    sandbox = "danger-full-access" if job.contained else "workspace-write"
    argv = ("codex", "exec", "--json", "--skip-git-repo-check", f"--sandbox={sandbox}", *option("--model", job.model))
    return Launch((*argv, *job.options, "-"), stdin=job.prompt)


def _trajectory(_job: Assignment, env: Mapping[str, str], output: str) -> str:
    thread = re.search(r'"thread_id": ?"([\w-]+)"', output)
    home = escape(str(home_of(env, "CODEX_HOME", ".codex")))
    return f"{home}/sessions/*/*/*/rollout-*{thread[1]}.jsonl*" if thread else ""


PRESET = Preset(
    name="codex",
    program="codex",
    install="npm install -g @openai/codex",
    launch=_launch,
    trajectory=_trajectory,
    credentials=("CODEX_API_KEY", "OPENAI_API_KEY"),
    settings=("OPENAI_BASE_URL",),
)
