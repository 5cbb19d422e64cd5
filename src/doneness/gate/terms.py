"""What the gate, and not the worker, says that the work is judged by."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from doneness.model.result import Result
from doneness.model.settings import LocalSettings
from doneness.model.words import Kind
from doneness.repo.repository import Repository
from doneness.verify.api import verify
from doneness.verify.asking import checked_request
from doneness.verify.attested import omitted_findings, other_terms
from doneness.verify.request import Request
from doneness.verify.subject import REPORT


class Terms(Struct, frozen=True):
    """With no task and no command, these are the suites and the policy of the base."""

    base: str | None = None
    cmd: str | None = None
    kind: Kind | None = None
    task_file: Path | None = None
    folder: Path = Path()

    def request(self) -> Request:
        """It uses nothing that a worker in this clone could have set or cached."""
        request = Request(
            folder=self.folder,
            base=self.base,
            command=self.cmd,
            kind=self.kind,
            task_file=self.task_file,
            use_cache=False,
            local=LocalSettings(),
        )
        return checked_request(request)


def departures(result: Result, expected: Result) -> list[str]:
    """How a result departs from ours, which was made on the gate's terms without running anything."""
    if others := other_terms(result, expected):
        return [f"it was judged by another {' and '.join(others)} than the gate's"]
    return [f"it leaves out the finding {finding.rule}" for finding in omitted_findings(result, expected)]


def departures_from(repo: Repository, result: Result, terms: Terms, path: Path) -> list[str]:
    """For the result of the attestation at `path`, which is known to be about the files here."""
    own_files = (path, path.with_name(REPORT))
    snapshot = result.snapshot if repo.find(result.snapshot) else None
    request = replace(terms.request(), execute=False, record=False, snapshot=snapshot, aside=own_files)
    return departures(result, verify(request))
