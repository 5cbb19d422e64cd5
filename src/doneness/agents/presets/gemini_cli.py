"""Gemini CLI. It puts what it reads on stdin before the text of `--prompt`."""

from collections.abc import Mapping
from glob import escape

from doneness.agents.home import home_of
from doneness.agents.preset import Assignment, Launch, Preset, option


def _launch(job: Assignment) -> Launch:
    argv = (
        *("gemini", "--output-format=json", "--approval-mode=yolo", "--skip-trust", f"--session-id={job.session}"),
        "--prompt=Do the task above.",
        *option("--model", job.model),
        *job.options,
    )
    return Launch(argv, stdin=job.prompt)


def _trajectory(job: Assignment, env: Mapping[str, str], _output: str) -> str:
    home = escape(str(home_of(env, "GEMINI_CLI_HOME", "")))
    return f"{home}/.gemini/tmp/*/chats/session-*-{job.session[:8]}.json*"


PRESET = Preset(
    name="gemini",
    program="gemini",
    install="npm install -g @google/gemini-cli",
    launch=_launch,
    trajectory=_trajectory,
    credentials=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    settings=("GOOGLE_GEMINI_BASE_URL", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_GENAI_USE_VERTEXAI"),
)
