"""What starting an agent takes. A preset only describes the start, so it serves a container as well as this machine."""

from collections.abc import Callable, Mapping
from pathlib import Path
from uuid import uuid4

from msgspec import Struct, field

PROMPT_FILE, OUTPUT_FILE = "prompt.txt", "output.txt"

# The agents that are built on LiteLLM take the key of whichever provider the model's name selects.
LITELLM_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "DEEPSEEK_API_KEY", "OPENROUTER_API_KEY")
LITELLM_SETTINGS = ("OPENAI_API_BASE", "OPENAI_BASE_URL", "ANTHROPIC_API_BASE", "LITELLM_LOCAL_MODEL_COST_MAP")


class Assignment(Struct, frozen=True, kw_only=True):
    """Paths are as the agent sees them."""

    prompt: str
    folder: Path
    """Where it works."""
    scratch: Path
    """A folder outside that one, for the launch's files, the output and some agents' trajectories."""
    model: str = ""
    max_usd: float | None = None
    max_steps: int | None = None
    contained: bool = False
    """It runs in a disposable sandbox already, so its own is switched off."""
    options: tuple[str, ...] = ()
    """Further arguments for the agent's program."""
    session: str = field(default_factory=lambda: str(uuid4()))


class Launch(Struct, frozen=True):
    """The prompt is never in `argv`, where a shell or an option parser could read it, and its length is limited."""

    argv: tuple[str, ...]
    stdin: str = ""
    env: dict[str, str] = {}
    files: dict[str, str] = {}
    """To be written in the scratch folder first, by name."""


class Preset(Struct, frozen=True, kw_only=True):
    name: str
    program: str
    install: str
    launch: Callable[[Assignment], Launch]
    trajectory: Callable[[Assignment, Mapping[str, str], str], str]
    """From the assignment, the agent's environment and the start of its output: a glob, or "" while unknown."""
    credentials: tuple[str, ...] = ()
    """It needs one of these variables, or a login stored in its home."""
    settings: tuple[str, ...] = ()
    """The other variables that it reads, such as its endpoint."""
    limits: tuple[str, ...] = ()
    """Those of `max_usd` and `max_steps` that the agent enforces itself."""


def option(flag: str, value: object) -> tuple[str, ...]:
    """Joined by `=`, so that a value that starts with a dash stays a value."""
    return () if value is None or value == "" else (f"{flag}={value}",)
