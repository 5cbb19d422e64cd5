"""Claude Code. Its output is one JSON object, with its own `total_cost_usd`."""

from collections.abc import Mapping
from glob import escape

from doneness.agents.home import home_of
from doneness.agents.preset import Assignment, Launch, Preset, option


def _launch(job: Assignment) -> Launch:
    argv = (
        *("claude", "--print", "--output-format=json", f"--session-id={job.session}"),
        *("--permission-mode=acceptEdits", "--allowedTools=Bash,Read,Edit,Write,Glob,Grep"),
        *option("--model", job.model),
        *option("--max-budget-usd", job.max_usd),
        *option("--max-turns", job.max_steps),
        *job.options,
    )
    return Launch(argv, stdin=job.prompt)


def _trajectory(job: Assignment, env: Mapping[str, str], _output: str) -> str:
    return f"{escape(str(home_of(env, 'CLAUDE_CONFIG_DIR', '.claude')))}/projects/*/{job.session}.jsonl"


PRESET = Preset(
    name="claude",
    program="claude",
    install="npm install -g @anthropic-ai/claude-code",
    launch=_launch,
    trajectory=_trajectory,
    credentials=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    settings=(
        *("ANTHROPIC_BASE_URL", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER"),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    ),
    limits=("max_usd", "max_steps"),
)
