"""Recognise a trace from its content, and stream it through the reader for its format."""

import gzip
import sys
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader, BytesIO, FileIO
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from doneness.errors import InputError
from doneness.limits import LARGEST_DOCUMENT
from doneness.model.trace import Trace
from doneness.traces import values
from doneness.traces.formats.atif import Atif
from doneness.traces.formats.averth import Averth
from doneness.traces.formats.claude_code import ClaudeCode
from doneness.traces.formats.codex_exec import CodexExec
from doneness.traces.formats.codex_rollout import CodexRollout
from doneness.traces.formats.gemini_cli import GeminiCli
from doneness.traces.formats.inspect_ai import InspectAi, archive_records
from doneness.traces.formats.langfuse import Langfuse
from doneness.traces.formats.langsmith import LangSmith
from doneness.traces.formats.mini_swe_agent import MiniSweAgent
from doneness.traces.formats.opencode import OpenCode, database_messages
from doneness.traces.formats.openhands import OpenHands
from doneness.traces.formats.otel import OpenTelemetry
from doneness.traces.formats.swe_agent import SweAgent
from doneness.traces.reader import NOT_JSON, Reader

FORMATS: dict[str, type[Reader]] = {
    reader.name: reader
    for reader in (
        *(Averth, ClaudeCode, CodexRollout, CodexExec, GeminiCli, OpenCode, MiniSweAgent, SweAgent, Atif),
        *(InspectAi, OpenHands, LangSmith, Langfuse, OpenTelemetry),
    )
}
FORMAT_NAMES = sorted([*FORMATS, "openinference"])
LINES_TO_RECOGNISE = 1000
BUFFER = 2**18


class NotATraceError(InputError):
    """The file is in no format that we know, as opposed to a trace that is damaged."""


class Progress(Struct):
    """A trace as far as it has been read."""

    trace: Trace
    offset: int = 0
    """Where a later read can go on if the log has only grown; 0 if it must start again."""
    carry: dict[str, Any] = {}
    cut: bool = False
    """The last line is unfinished. It lies after `offset`, and is not among the trace's skipped lines."""
    links: list[str] = []


def read_trace(path: Path, *, content: bool = True, related: bool = False) -> Trace:
    """With `related`, the sessions in its subagents' logs and its continuations are included."""
    trace = Trace("")
    waiting, seen = [path], {path.resolve()}
    while waiting:
        current = waiting.pop(0)
        try:
            progress = read_log(current, content=content)
        except InputError:
            if current == path:
                raise
            trace.notes[f"Unreadable related file {current.name}"] = 1
            continue
        _absorb(trace, progress)
        for other in _related(current, progress) if related else ():
            if other.resolve() not in seen:
                seen.add(other.resolve())
                waiting.append(other)
    return trace


def _absorb(trace: Trace, progress: Progress) -> None:
    trace.format = trace.format or progress.trace.format
    trace.sessions += progress.trace.sessions
    trace.skipped_lines += progress.trace.skipped_lines + progress.cut
    for note, times in [*progress.trace.notes.items(), *[(NOT_JSON, 1)] * progress.cut]:
        trace.notes[note] = trace.notes.get(note, 0) + times


def _related(path: Path, progress: Progress) -> list[Path]:
    """A log can point only into its own folder."""
    started = (f"agent-{agent}.jsonl" for session in progress.trace.sessions for agent in session.subagents)
    named = [path.parent / name for name in (*progress.links, *started)]
    inside = [other for other in named if other.is_file() and other.resolve().is_relative_to(path.parent.resolve())]
    return inside + sorted((path.with_suffix("") / "subagents").rglob("agent-*.jsonl"))


def read_log(path: Path, *, content: bool = True, since: Progress | None = None) -> Progress:
    """Reads one file, or only what was appended to it `since` an earlier read."""
    if not path.is_file():
        if path.is_dir():
            return _read_conversation(path, content)
        raise InputError(f"{path} is not a file; give the path of an agent's log.")
    with BufferedReader(FileIO(path), BUFFER) as file:
        if since and since.offset:
            file.seek(since.offset)
            return _read_lines(FORMATS[since.trace.format](content, since.trace, since.carry), file)
        magic = file.peek(16)[:16]
        if magic.startswith(b"PK\x03\x04"):
            return _read_values(path, archive_records(path), content, InspectAi)
        if magic == b"SQLite format 3\0":
            return _read_values(path, database_messages(path), content, OpenCode)
        if magic.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise InputError(f"{path} is saved as UTF-16; save it as UTF-8.")
        if not magic.startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd")):
            return _read_json(path, file, content)
        with _decompressed(path, file, gzipped=magic[0] == 0x1F) as stream:
            progress = _read_json(path, stream, content)
            progress.offset = 0
            return progress


def read_inline(data: bytes, *, content: bool = True) -> Progress:
    """JSON or JSON Lines that is in no file."""
    return _read_json(Path("the text"), BytesIO(data), content)


@contextmanager
def _decompressed(path: Path, file: BufferedIOBase, gzipped: bool) -> Iterator[BufferedIOBase]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with gzip.GzipFile(fileobj=file) if gzipped else zstd.ZstdFile(file) as stream:
            yield stream
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
        raise InputError(f"{path} is a damaged archive ({error}); copy it again.") from None


def _read_json(path: Path, file: BufferedIOBase, content: bool) -> Progress:
    start = len(BOM_UTF8) if file.read(len(BOM_UTF8)) == BOM_UTF8 else 0
    file.seek(start)
    opening = file.read(256).lstrip()
    file.seek(start)
    one_document = opening.partition(b"\n")[0].strip() in (b"{", b"[", b"[{")
    if not one_document and (reader := _recognise(map(_parsed, islice(file, LINES_TO_RECOGNISE)))):
        file.seek(start)
        return _read_lines(reader(content), file)
    if not opening.startswith((b"{", b"[")):
        raise _not_a_trace(path)
    file.seek(start)
    data = file.read(LARGEST_DOCUMENT + 1)
    if len(data) > LARGEST_DOCUMENT:
        raise InputError(f"{path} is one JSON document of over {LARGEST_DOCUMENT >> 20} MB; export it as JSON Lines.")
    try:
        return _read_values(path, [values.parse(data)], content)
    except ValueError as error:
        if one_document:
            raise InputError(f"{path} is not complete JSON ({error}); export it again.") from None
        raise _not_a_trace(path) from None


def _parsed(line: bytes) -> Any:
    try:
        return values.parse(line)
    except ValueError:
        return None


def _recognise(found: Iterable[Any]) -> type[Reader] | None:
    for value in found:
        for record in value[:LINES_TO_RECOGNISE] if isinstance(value, list) else [value]:
            for reader in FORMATS.values() if isinstance(record, dict) else ():
                if reader.recognises(record):
                    return reader
    return None


def _read_lines(reader: Reader, file: BufferedIOBase) -> Progress:
    reader.take_lines(file)
    reader.finish()
    offset = file.tell() - reader.unfinished if reader.resumable else 0
    return Progress(reader.trace, offset, reader.carry if offset else {}, bool(reader.unfinished), reader.links)


def _read_values(path: Path, found: Iterable[Any], content: bool, kind: type[Reader] | None = None) -> Progress:
    kind = kind or _recognise(found)
    if kind is None:
        raise _not_a_trace(path)
    reader, empty = kind(content), True
    for value in found:
        empty = False
        if value is None:
            reader.skip(NOT_JSON)
        else:
            reader.take(value)
    if empty and kind is InspectAi:
        raise _not_a_trace(path)
    reader.finish()
    return Progress(reader.trace, links=reader.links)


def _read_conversation(folder: Path, content: bool) -> Progress:
    """OpenHands keeps a conversation as its state and one file for each event."""
    state = folder / "base_state.json"
    if not state.is_file():
        raise InputError(f"{folder} is a folder; give one trace file in it.")
    files = [state, *sorted(folder.glob("events/event-*.json"))]
    return _read_values(folder, (_parsed(file.read_bytes()) for file in files), content, OpenHands)


def _not_a_trace(path: Path) -> InputError:
    return NotATraceError(f"{path} is not a trace in a known format; the formats are {', '.join(FORMAT_NAMES)}.")
