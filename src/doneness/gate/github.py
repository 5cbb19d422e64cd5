"""The little of GitHub's REST API that the gate uses, through the `gh` program."""

import subprocess
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from doneness.errors import InputError

T = TypeVar("T")

_PAGE = 100
_TIMEOUT = 300


class User(Struct, frozen=True):
    login: str = ""
    """A commit by someone with no account has an empty object or null for its author."""
    type: str = "User"


class Ref(Struct, frozen=True):
    sha: str
    ref: str = ""


class PullRequest(Struct, frozen=True):
    number: int
    head: Ref
    base: Ref
    user: User | None = None


class Review(Struct, frozen=True):
    state: str
    user: User | None = None
    commit_id: str | None = None


class Commit(Struct, frozen=True):
    parents: list[Ref]
    author: User | None = None
    committer: User | None = None


class Comment(Struct, frozen=True):
    id: int
    body: str = ""
    user: User | None = None


class WorkflowRun(Struct, frozen=True):
    id: int
    event: str
    head_sha: str
    status: str | None = None
    head_branch: str | None = None
    html_url: str = ""


class _Runs(Struct):
    workflow_runs: list[WorkflowRun]


class _Permission(Struct):
    permission: str


class GitHub:
    def __init__(self, repository: str) -> None:
        self.repository = repository

    def get(self, path: str, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(_gh("api", f"repos/{self.repository}/{path}"), type=shape)
        except msgspec.DecodeError as error:
            raise InputError(f"GitHub's answer for {path} is unreadable ({error}); run the job again.") from None

    def every(self, path: str, shape: type[T], query: str = "") -> list[T]:
        items: list[T] = []
        while True:
            address = f"{path}?{query}per_page={_PAGE}&page={len(items) // _PAGE + 1}"
            page = self.get(address, list[shape])  # type: ignore[valid-type]
            items += page
            if len(page) < _PAGE:
                return items

    def send(self, method: str, path: str, body: dict[str, str]) -> None:
        address = f"repos/{self.repository}/{path}"
        _gh("api", address, "--method", method, "--input", "-", stdin=msgspec.json.encode(body))

    def latest_run(self, workflow: str, event: str, commit: str) -> WorkflowRun | None:
        runs = self.get(f"actions/workflows/{workflow}/runs?event={event}&head_sha={commit}", _Runs).workflow_runs
        return max(runs, key=lambda run: run.id, default=None)

    def download(self, run: WorkflowRun, artifact: str, folder: Path) -> None:
        _gh("run", "download", str(run.id), "--repo", self.repository, "--name", artifact, "--dir", str(folder))

    def can_write(self, login: str) -> bool:
        """`permission` gives the maintain role as write, and triage as read."""
        try:
            return self.get(f"collaborators/{login}/permission", _Permission).permission in ("admin", "write")
        except InputError as error:
            if "HTTP 404" in str(error):
                return False
            raise


def _gh(*args: str, stdin: bytes = b"") -> bytes:
    try:
        done = subprocess.run(["gh", *args], input=stdin, capture_output=True, check=False, timeout=_TIMEOUT)
    except FileNotFoundError:
        raise InputError("gh is not on PATH; install GitHub's command line in this job.") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"gh {args[0]} did not answer in {_TIMEOUT} s; run the job again.") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[:300]
        raise InputError(f"gh {args[0]} {args[1]} failed ({said}); check GH_TOKEN and the job's permissions.")
    return done.stdout
