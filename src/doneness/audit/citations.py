"""Hold what a reviewer cites against the frozen bytes, and run its commands again where the operator allows it."""

import os
import re
import shutil
from collections.abc import Collection
from functools import lru_cache
from itertools import islice
from pathlib import Path

from doneness.audit.bundle import ARTIFACTS
from doneness.audit.freezing import describe
from doneness.files.scratch import scratch_folder
from doneness.judge.audit.review import Place, place_of
from doneness.judge.outcomes import excerpt
from doneness.judge.secrets import mask
from doneness.ledger.keys import key_folder
from doneness.model.audit import Exhibit, Inspection
from doneness.model.words import count

REPRODUCTION_SECONDS = 60.0
_MOST_WORDS = 20
_KEPT_VARIABLES = ("PATH", "HOME", "LANG", "LC_ALL", "TZ")
_OUTPUT_LIMIT = 8 << 20


class Citations:
    """A file that is not an artifact is looked for in the bundle, and then in the workspace."""

    def __init__(self, bundle: Path, workspace: Path, digests: Collection[str]) -> None:
        """`digests` are those that the bundle lists, which a reviewer may cite without naming a file."""
        self._digests = digests
        self._folders = [folder.resolve() for folder in (bundle / ARTIFACTS, bundle, workspace)]
        self._lines = lru_cache(16)(lambda path: path.read_bytes().splitlines())
        self._digest = lru_cache(None)(lambda path: describe(path.parent, path.name))

    def inspect(self, exhibit: Exhibit) -> Inspection:
        if exhibit.kind not in ("file_line", "digest") or not (exhibit.locator or exhibit.sha256):
            return Inspection("unchecked")
        if cited := self._cited(exhibit.locator or ""):
            fault = self._fault(exhibit, *cited)
        elif exhibit.sha256 and (exhibit.kind == "digest" or not exhibit.locator):
            fault = "" if exhibit.sha256.lower() in self._digests else "no frozen file has this digest"
        else:
            fault = f"there is no file {place_of(exhibit.locator or '').path}"
        return Inspection("contradicted", fault) if fault else Inspection("confirmed")

    def _cited(self, locator: str) -> tuple[Place, Path] | None:
        """A remark may follow the place, as in `README.md -> details.md` or `a.py:2 (the sum)`."""
        gaps = [gap.start() for gap in islice(re.finditer(r"[,;]?\s+", locator.strip()), _MOST_WORDS)]
        for end in (None, *reversed(gaps)):
            place = place_of(locator.strip()[:end])
            if file := self._file(place.path) or self._file(place.path.partition("#")[0]):
                return place, file
        return None

    def _file(self, name: str) -> Path | None:
        for folder in self._folders:
            for path in (name, name.rpartition(f"/{ARTIFACTS}/")[2]):
                if os.path.isfile(folder / path) and (folder / path).resolve().is_relative_to(folder):  # noqa: PTH113
                    return folder / path
        return None

    def _fault(self, exhibit: Exhibit, place: Place, file: Path) -> str:
        if exhibit.sha256 and (found := self._digest(file)) and found.sha256 != exhibit.sha256.lower():
            return f"{place.path} has the SHA-256 digest {found.sha256}"
        if place.first is None and not exhibit.quote:
            return ""
        lines = self._lines(file)
        if place.first is not None and place.last is not None:
            if not 1 <= place.first <= place.last <= len(lines):
                return f"it cites {exhibit.locator}, and the file has {count(len(lines), 'line')}"
            lines = lines[place.first - 1 : place.last + (exhibit.quote or "").strip().count("\n")]
        if exhibit.quote and _words(exhibit.quote) not in _words(b" ".join(lines).decode("utf-8-sig", "replace")):
            return f"the quotation is not at {exhibit.locator}"
        return ""


def _words(text: str) -> str:
    return " ".join(text.split())


def reproduce(exhibit: Exhibit, frozen: Path, seconds: float) -> Inspection:
    """Run a reviewer's command on a copy of the artifacts, with no network, no credentials and no way to write out."""
    from doneness.runners.process import NOT_EXECUTABLE, NOT_FOUND, run_process, shell_argv
    from doneness.runners.sandbox import Sandbox, sandboxed

    command = exhibit.locator or ""
    if "\0" in command:
        return Inspection("unrun", "its command holds a NUL character.")
    with scratch_folder() as scratch:
        copy = Path(shutil.copytree(frozen, scratch / ARTIFACTS))
        env = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        box = Sandbox(hide=(key_folder(),), writable=(copy,))
        with sandboxed(box, shell_argv(command), cwd=copy, env=env) as argv:
            done = run_process(argv, cwd=copy, env=env, timeout=seconds, limit=_OUTPUT_LIMIT)
    ran = f"`{command}` exited {done.exit_code} in the sandbox\n{mask(excerpt(done.output[-2000:]))}".strip()
    if done.timed_out:
        return Inspection("unrun", f"`{command}` did not end within {seconds:g} s.")
    if done.exit_code in (NOT_EXECUTABLE, NOT_FOUND) and done.exit_code != exhibit.exit_code:
        return Inspection("unrun", ran)
    if exhibit.exit_code not in (None, done.exit_code):
        return Inspection("contradicted", f"the review says exit code {exhibit.exit_code}, but {ran}")
    if exhibit.output and _words(exhibit.output) not in _words(done.output):
        return Inspection("unrun" if done.clipped else "contradicted", f"the review quotes other output: {ran}")
    return Inspection("unchecked" if exhibit.exit_code is None and not exhibit.output else "confirmed", ran)
