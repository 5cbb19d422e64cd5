"""What the hooks remember, in small files beside the ledger. Every stop loads this, so it uses no msgspec."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from doneness.files.atomic import replace_file
from doneness.files.locks import try_lock
from doneness.repo.repository import Repository


class Worker(NamedTuple):
    """One agent or subagent of one session, in one checkout."""

    base: str
    """The tree that its work is compared with."""
    head: str | None
    """HEAD, when the base last took account of it."""
    ground: str = ""
    """That commit's tree, less the commits made in this turn."""
    branch: str | None = None
    tips: Sequence[str] = ()
    """HEAD, then every branch, as the turn began."""
    since: float = 0.0
    local: str | None = None
    """The local settings as the session began, in JSON."""
    rest: str = ""
    """The snapshot at which it stopped. It is empty while the agent works."""
    judged: str = ""
    """The last snapshot that the user has a verdict on."""
    rounds: int = 0
    blocked: bool = False
    heard: int = 0
    """How much of this turn's text came before the last block."""
    in_company: bool = False
    """Another subagent has worked in these files at the same time."""


def hooks_folder(repo: Repository) -> Path:
    return repo.state_dir / "hooks"


def short(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def read(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged."""
    try:
        document = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return document if isinstance(document, dict) else {}


def write(path: Path, document: Mapping[str, object]) -> None:
    replace_file(path, json.dumps(document).encode())


@contextmanager
def sole_holder(path: Path) -> Iterator[TextIO | None]:
    """The locked file, or None if another has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        yield file if try_lock(file.fileno(), path) else None


class Desk:
    """One worker's files. Those of a session share a folder."""

    def __init__(self, repo: Repository, session: str, agent: str = "") -> None:
        self.repo, self.session, self.agent = repo, session, agent
        self.shared = hooks_folder(repo) / "sessions" / short(session)
        self.folder = self.shared / (checkout_name(repo) + (f"-{short(agent)}" if agent else ""))

    def load(self) -> Worker | None:
        return load_worker(self.folder)

    def save(self, worker: Worker) -> None:
        save_worker(self.folder, worker)

    def first_time(self, *what: object) -> bool:
        """True once in a session."""
        try:
            (self.shared / f"said-{short(*what)}").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True


def checkout_name(repo: Repository) -> str:
    return short(str(repo.root))


def load_worker(folder: Path) -> Worker | None:
    try:
        return Worker(**read(folder / "worker.json"))
    except TypeError:
        return None


def save_worker(folder: Path, worker: Worker) -> None:
    write(folder / "worker.json", worker._asdict())


def fired_mark(repo: Repository, client: str, event: str) -> Path:
    """Its time is when the client last called us for that event."""
    return hooks_folder(repo) / "fired" / f"{client}-{event}"


def note_firing(repo: Repository, client: str, event: str) -> None:
    mark = fired_mark(repo, client, event)
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.touch()
