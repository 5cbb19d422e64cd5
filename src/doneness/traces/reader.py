"""What every reader shares: collecting events, counting what is unreadable, and going on where a log left off."""

import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, ClassVar

import msgspec
from msgspec.structs import replace

from doneness.model.trace import Command, Edit, Event, Failure, FailureKind, Message, ModelCall, Session, ToolUse, Trace
from doneness.traces import values
from doneness.traces.values import BadCountError, Record, clipped, first, shell_line, text_of, unpacked, word

NOT_JSON = "Lines that are not JSON, or were cut short"
BAD_COUNT = "Records left out for a negative, non-finite or absurd count"
DRIFT = (msgspec.ValidationError, AttributeError, LookupError, TypeError, ValueError, RecursionError)

SHELL_TOOLS = {
    *("bash", "shell", "terminal", "powershell", "bash_command", "shell_command", "exec_command", "execute_bash"),
    *("run_shell_command", "run_in_terminal", "run_command", "execute_command", "local_shell"),
}
EDIT_TOOLS = {
    *("edit", "write", "multiedit", "notebookedit", "write_file", "edit_file", "create_file", "replace"),
    *("str_replace_editor", "str_replace_based_edit_tool", "file_editor", "text_editor", "apply_patch", "patch"),
}
PATCHED_FILE = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\r?$", re.MULTILINE)


class Reader:
    """Takes a log's records one at a time. Without `content`, no prompt, command, path of an edit or output is kept."""

    name: ClassVar[str]
    resumable: ClassVar[bool] = False
    """A new reader, given the trace and `carry` so far, can read just the lines that were appended."""

    def __init__(self, content: bool = True, trace: Trace | None = None, carry: Record | None = None) -> None:
        self.content = content
        self.trace = trace or Trace(self.name)
        self.carry: Record = carry or {}
        self.unfinished = 0
        """The length of a last line that is cut short. Reading stops there, in case it is still being written."""
        self.links: list[str] = []
        """Other files of the same run that this one names, relative to its folder."""
        self.session = self.trace.sessions[-1] if self.trace.sessions else Session("")
        self._sessions = {(session.id, session.agent, session.attempt): session for session in self.trace.sessions}
        self._places: defaultdict[type, dict[str, tuple[list[Event], int]]] = defaultdict(dict)
        for session in self.trace.sessions:
            for place, event in enumerate(session.events):
                if event.id:
                    self._places[type(event)][event.id] = session.events, place

    @staticmethod
    def recognises(record: Record) -> bool:
        raise NotImplementedError

    def read(self, record: Record) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Called after the last record."""

    def take_lines(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            self.take_line(line)
            if self.unfinished:
                return

    def take_line(self, line: bytes) -> None:
        try:
            # A byte-order mark can begin any line of files that were joined together.
            value = values.parse(line.removeprefix(BOM_UTF8))
        except ValueError:
            if line.removeprefix(BOM_UTF8).strip():
                self._not_json(line)
            return
        self.take(value)

    def _not_json(self, line: bytes) -> None:
        if line.endswith(b"\n"):
            self.skip(NOT_JSON)
        else:
            self.unfinished = len(line)

    def take(self, value: Any) -> None:
        for record in value if isinstance(value, list) else [value]:
            self.guarded(self.read, record)

    def guarded(self, step: Any, *arguments: Any) -> None:
        """Runs one step of reading, so that a bad record loses only itself."""
        try:
            step(*arguments)
        except DRIFT as error:
            self.reject(error)

    def reject(self, error: Exception) -> None:
        if isinstance(error, BadCountError):
            self.skip(BAD_COUNT)
            return
        detail = f"no {error}" if isinstance(error, KeyError) else "a field has another type"
        if isinstance(error, msgspec.ValidationError):
            detail = str(error)
        self.skip(f"Records that do not fit the {self.name} format, which may have drifted ({detail[:120]})")

    def skip(self, reason: str) -> None:
        self.trace.skipped_lines += 1
        self.note(reason)

    def note(self, text: str) -> None:
        self.trace.notes[text] = self.trace.notes.get(text, 0) + 1

    def enter(self, session_id: Any, agent: Any = "", attempt: str = "") -> Session:
        """Makes this session the one that receives events."""
        key = (word(session_id), word(agent), attempt)
        if key not in self._sessions:
            self._sessions[key] = Session(*key)
            self.trace.sessions.append(self._sessions[key])
        self.session = self._sessions[key]
        return self.session

    def put(self, event: Event) -> None:
        """Adds the event, or replaces in place an earlier one of its kind and id."""
        if not self._sessions:
            self.enter("")
        events = self.session.events
        if event_id := event.id:
            places = self._places[type(event)]
            if event_id in places:
                events, place = places[event_id]
                events[place] = event
                return
            places[event_id] = events, len(events)
        events.append(event)

    def find(self, kind: type, event_id: str) -> Any:
        place = self._places[kind].get(event_id)
        return place and place[0][place[1]]

    def update(self, kind: type, event_id: str, **fields: Any) -> None:
        if event := self.find(kind, event_id):
            self.put(replace(event, **fields))

    def call(self, call_id: str, time: float | None, model: Any, counts: Record, **fields: Any) -> None:
        call = ModelCall(call_id, time, word(model), **counts, **fields)
        most = values.MOST_TOKENS_IN_A_CALL if call.usage == "exact" else values.MOST_TOKENS_IN_A_TOTAL
        if call.input < 0 or call.prompt + call.output > most:
            raise BadCountError
        self.put(call)

    def say(self, role: Any, content: Any, time: float | None, message_id: Any = "") -> None:
        text = text_of(content)
        if text.strip() and role in ("user", "assistant") and (self.content or role == "user"):
            self.put(Message(word(message_id), time, role, text if self.content else ""))

    def fail(self, kind: FailureKind, time: float | None, event_id: str = "") -> None:
        self.put(Failure(event_id, time, kind))

    def command(self, use_id: str, time: float | None, text: str, cwd: Any = "", **fields: Any) -> None:
        if self.content:
            self.put(Command(use_id, time, text, cwd=word(cwd) or self.session.cwd, **fields))

    def ended(self, use_id: str, time: float | None, code: int | None, output: str, **fields: Any) -> None:
        """Gives a command its result."""
        self.update(Command, use_id, exit_code=code, output=clipped(output), ended=time, **fields)
        if code or fields.get("refused"):
            self.fail("command" if code else "refused", time, use_id)

    def edit(self, use_id: str, time: float | None, path: Any, removed: bool = False) -> None:
        if self.content and word(path):
            self.put(Edit(use_id and f"{use_id}:{path}", time, word(path), removed))

    def request(self, use_id: str, time: float | None, name: Any, arguments: Any) -> None:
        """Records a tool's use, and its command if it is a shell."""
        self.put(ToolUse(use_id, time, word(name)))
        if self.content and word(name).lower() in SHELL_TOOLS and isinstance(given := unpacked(arguments), dict):
            line = first(given, "command", "cmd", "keystrokes")
            text = shell_line(line) if isinstance(line, list) else word(line).rstrip("\n")
            if text and given.get("is_input") not in (True, "true"):
                background = first(given, "run_in_background", "is_background", "isBackground") is True
                cwd = first(given, "workdir", "cwd", "dir_path", "directory")
                self.command(use_id, time, text, cwd, background=background)

    def edited(self, use_id: str, time: float | None, name: Any, arguments: Any) -> None:
        """Records the files that a tool changed, if it is one that edits."""
        if not self.content or word(name).lower() not in EDIT_TOOLS:
            return
        given = unpacked(arguments)
        patch = first(given, "patch", "input", "patchText") if isinstance(given, dict) else given
        for action, path in PATCHED_FILE.findall(word(patch)):
            self.edit(use_id, time, path, removed=action == "Delete File")
        if isinstance(given, dict) and given.get("command") != "view":
            self.edit(use_id, time, first(given, "file_path", "filePath", "path", "notebook_path"))

    def tool(
        self,
        use_id: str,
        times: tuple[float | None, float | None],
        name: Any,
        arguments: Any,
        output: str,
        code: int | None = None,
        failed: bool = False,
    ) -> None:
        """Records a tool's use and its result, for formats that keep the two together."""
        self.request(use_id, times[0], name, arguments)
        self.ended(use_id, times[1], code, output)
        if failed and not code:
            self.fail("tool", times[1], use_id)
        elif not code:
            self.edited(use_id, times[1] or times[0], name, arguments)


def failure_kind(message: Any) -> FailureKind:
    """Sorts the reason that an agent gives for stopping."""
    text = str(message).lower()
    if re.search(r"rate.?limit|usage limit|quota|\b429\b|overloaded", text):
        return "rate_limit"
    if re.search(r"limit|budget|cost|context|maximum iteration|timeout|timed out", text):
        return "budget"
    return "interrupted" if re.search(r"abort|interrupt|cancel", text) else "agent_error"
