"""What `work` is asked to do, and what it says of each task."""

from typing import Literal

from msgspec import Struct

Ending = Literal["closed", "review", "blocked", "open", "lost"]


class Orders(Struct, frozen=True, kw_only=True):
    """What `work` was asked to do. The limits are for each task, over all its attempts in this run."""

    agent: str
    actor: str | None = None
    model: str = ""
    options: tuple[str, ...] = ()
    slots: int = 1
    attempts: int = 3
    timeout: float = 3600.0
    max_usd: float | None = None
    max_tasks: int | None = None
    labels: tuple[str, ...] = ()
    remote: str | None = None
    lease: float = 120.0
    watch: bool = False


class Done(Struct, frozen=True):
    id: str
    title: str
    status: Ending
    detail: str
    branch: str = ""
    attempts: int = 0
    usd: float | None = None
