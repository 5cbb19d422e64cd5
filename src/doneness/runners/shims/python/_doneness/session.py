"""One runner's report: a file of JSON lines in the listener's folder."""

from __future__ import annotations

import os
import time

from .boot import FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable, Iterator

INSIDE = "DONENESS_INSIDE"
MESSAGE_LIMIT = 2000


def upwards(path: str) -> Iterator[str]:
    """The path, and each folder above it."""
    yield path
    while path != os.path.dirname(path):
        path = os.path.dirname(path)
        yield path


class Selection:
    def __init__(self) -> None:
        import json

        with open(os.path.join(FOLDER, "request.json"), encoding="utf-8") as file:
            request = json.load(file)
        self._selected, self._others = set(request["paths"] or ()), set(request["others"])
        self.paths: list[str] | None = request["paths"] and list(filter(os.path.exists, request["paths"]))
        """Those that exist; None when nothing narrows by path."""
        self._above = {folder for path in self.paths or () for folder in upwards(path)}
        self.names: list[str] = request["names"]
        self.stop_at_failure: bool = request["stop_at_failure"]
        self.narrowed = self.paths is not None or bool(self.names)
        self.small: bool = request["small"]
        self._answers: dict[str, bool] = {}

    def has_file(self, file: str) -> bool:
        if self.paths is None:
            return True
        if file not in self._answers:
            places = set(upwards(os.path.realpath(file)))
            self._answers[file] = bool(places & self._selected or (self._others and not places & self._others))
        return self._answers[file]

    def leads_to_file(self, folder: str) -> bool:
        return self.has_file(folder) or os.path.realpath(folder) in self._above

    def keep(self, tests: Iterable[Any], file_of: Callable[[Any], str], name_of: Callable[[Any], str]) -> list[Any]:
        """A name that matches nothing may be a computed one, so then the files run whole."""
        kept = [test for test in tests if not file_of(test) or self.has_file(file_of(test))]
        names = set(self.names)
        if names and names <= set(map(name_of, kept)):
            return [test for test in kept if name_of(test) in names]
        return kept


class Session:
    """While one is open, any runner that starts in this process or below it belongs to the project's own tests."""

    current: Session | None = None

    def __init__(self, runner: str) -> None:
        import json

        # Bound now, because tests may mock any of these.
        self._encode, self._write, self._getpid = json.JSONEncoder().encode, os.write, os.getpid
        self._pid = os.getpid()
        name = f"{time.time_ns()}-{self._pid}.events"
        self._file = os.open(os.path.join(FOLDER, name), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.selection = Selection()
        Session.current = self
        os.environ[INSIDE] = "1"
        self._emit({"event": "start", "runner": runner})

    @staticmethod
    def may_open() -> bool:
        return Session.current is None and INSIDE not in os.environ and os.path.isdir(FOLDER)

    def record(self, label: str, state: str, file: str, message: str = "", **details: Any) -> None:
        """In `label`, which becomes the id, `{file}` stands for the file's path from the repository's root."""
        text = message[:MESSAGE_LIMIT]
        self._emit({"event": "test", "label": label, "state": state, "file": file, "message": text, **details})

    def close(self, complete: bool) -> None:
        if complete:
            self._emit({"event": "end"})
        os.close(self._file)
        os.environ.pop(INSIDE, None)
        Session.current = None

    def _emit(self, event: dict[str, Any]) -> None:
        if self._getpid() == self._pid:
            # Lone surrogates are not valid in JSON.
            clean = {k: v.encode(errors="replace").decode() if isinstance(v, str) else v for k, v in event.items()}
            self._write(self._file, (self._encode(clean) + "\n").encode())


def describe(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"
    except Exception:
        return type(error).__name__
