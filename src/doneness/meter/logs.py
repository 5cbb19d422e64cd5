"""What the index remembers of one log: its events without content, and how far it has been read."""

import struct
import zlib
from array import array
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct

from doneness.meter.exchange import is_export, read_export
from doneness.meter.ownership import Calls
from doneness.model.spend import Origin
from doneness.model.trace import ModelCall, Session, Trace
from doneness.traces.read import Progress, read_log

WITNESS_BYTES = 4096
_NEW_KEY, _AS_NUMBER = blake2b(digest_size=8).copy, struct.Struct(">q").unpack  # twice as fast as setting up anew


class LogState(Struct):
    progress: Progress
    origins: list[Origin] = []
    """One for each session of an export."""
    witness: int = 0
    """A checksum of the first and last bytes that were read. If it holds, the log has only grown."""


def read_state(path: Path, earlier: LogState | None = None) -> LogState:
    if not str(path).endswith(".jsonl") and is_export(path):
        records = read_export(path).sessions
        trace = Trace("export", [record.session for record in records])
        return LogState(Progress(trace), [record.origin for record in records])
    grown = earlier and earlier.progress.offset and _witness(path, earlier.progress.offset) == earlier.witness
    progress = read_log(path, content=False, since=earlier.progress if earlier and grown else None)
    return LogState(progress, [], _witness(path, progress.offset) if progress.offset else 0)


def _witness(path: Path, offset: int) -> int:
    length = min(offset, WITNESS_BYTES)
    with path.open("rb", buffering=0) as file:
        head = file.read(length)
        file.seek(offset - length)
        return zlib.crc32(head + file.read(length))


def key_of(call_id: str) -> int:
    hasher = _NEW_KEY()
    hasher.update(call_id.encode())
    return _AS_NUMBER(hasher.digest())[0]  # type: ignore[no-any-return]


def session_key(session: Session) -> int | None:
    """Stands for a session that made no calls, so that a copy of it is recognised too."""
    if any(type(event) is ModelCall for event in session.events):
        return None
    return key_of(f"session:{session.id}:{session.agent}:{session.attempt}")


def calls_of(state: LogState) -> Calls:
    sessions = state.progress.trace.sessions
    calls = [event for session in sessions for event in session.events if type(event) is ModelCall]
    alone = len(sessions) == 1 and calls
    bare = [] if alone else [key for key in map(session_key, sessions) if key is not None]
    return Calls(
        array("q", [key_of(call.id) for call in calls] + bare).tobytes(),
        array("q", [call.output + call.input for call in calls] + [0] * len(bare)).tobytes(),
        array("d", [call.time or 0.0 for call in calls] + [0.0] * len(bare)).tobytes(),
        imported=bool(state.origins),
    )
