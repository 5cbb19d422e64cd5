"""Where an agent keeps its own files."""

from collections.abc import Mapping
from pathlib import Path


def home_of(env: Mapping[str, str], variable: str, name: str) -> Path:
    return Path(env.get(variable) or Path(env.get("HOME") or Path.home(), name))
