"""Recorded runs from whatever shape they come in. Nothing is invented: no command, exit code or time."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.limits import LARGEST_RUNS_FILE
from doneness.model.recorded import RecordedRun, RunsFile, Statement, output_digest
from doneness.traces.runs_text import split_records
from doneness.traces.values import Record, parse, seconds

SHAPES = "a runs file, a JSON list, JSON Lines, JSON objects in a row, a key-value or shell-style log, spans or events"

# Keys are compared without case or separators.
_SPELLINGS = {
    "label": "label id recordid runid spanid traceid caseid",
    "command": "command cmd commandline processcommandline processcommandargs shellcommand toolcommand",
    "working_directory": "workingdirectory cwd workdir processworkingdirectory",
    "start_timestamp": "starttimestamp starttime starttimeunixnano startedat started start timestamp ts time",
    "end_timestamp": "endtimestamp endtime endtimeunixnano endedat finishedat completedat end",
    "exit_code": "exitcode exit exitstatus returncode rc processexitcode",
    "stdout": "stdout output",
    "stderr": "stderr",
    "output_digest": "outputdigest",
}
_FIELDS = {field: spellings.split() for field, spellings in _SPELLINGS.items()}
_CONTAINERS = ("runs", "records", "resourceSpans", "batches", "scopeSpans", "spans", "events")
_SPAN_STATUS = {"OK": 0, "1": 0, "ERROR": 1, "2": 1}
_DATE_FORMATS = ("%Y/%m/%d %H:%M:%S", "%m/%d/%Y %H:%M:%S")
_DEEPEST = 8


def moment(value: object) -> float | None:
    """Seconds since 1970, or None for a spelling that we do not know."""
    if isinstance(value, str):
        value = value.strip()
        if re.fullmatch(r"\d{1,20}(?:\.\d{1,12})?", value):
            return seconds(float(value))
        for spelling in _DATE_FORMATS if "/" in value else ():
            with suppress(ValueError):
                return seconds(datetime.strptime(value, spelling))
        value = value.upper().removesuffix(" UTC")
    return None if isinstance(value, bool) else seconds(value)


def written(time: float | None) -> str | None:
    return None if time is None else datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")


def read_text(path: Path) -> str:
    data = read_file(path, LARGEST_RUNS_FILE)
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{path} is saved as UTF-16; save it as UTF-8.")
    return data.decode("utf-8-sig", errors="replace")


def read_runs(path: Path) -> RunsFile:
    """Any of the shapes, or an agent's trace."""
    found = parse_runs(text := read_text(path))
    if found.runs:
        return found
    from doneness.traces.read import FORMAT_NAMES, NotATraceError, read_trace
    from doneness.traces.runs_trace import runs_in

    with suppress(NotATraceError):
        if (traced := runs_in(read_trace(path, related=True))).runs:
            return traced
    if found.bad_lines and not found.events:
        try:
            if text.lstrip().startswith("{"):
                parse(text.encode())
        except ValueError as error:
            raise InputError(f"{path} holds no record, since it is not valid JSON ({error}); correct it.") from None
        raise InputError(f"{path} holds no record; give {SHAPES}, or a trace ({', '.join(FORMAT_NAMES)}).")
    return found


def parse_runs(text: str) -> RunsFile:
    values, bad_lines = split_records(text)
    found = runs_of(values)
    return replace(found, bad_lines=found.bad_lines + bad_lines)


def runs_of(document: Any) -> RunsFile:
    """From JSON that is already parsed."""
    runs, events, header, bad = [], [], dict[str, Any](), 0
    for record in _records(document, header):
        if not isinstance(record, dict):
            bad += 1
        elif run := recorded_run(record):
            runs.append(run)
        else:
            events.append(record)
    marker = header.pop("final_edit_marker", None)
    # These three are there when the file is one that we wrote.
    claims, earlier, extra = (_taken(header, *part) for part in _OWN_PARTS)
    return RunsFile(
        _time(marker), tuple(runs), tuple(events), claims or (), bad + (earlier or 0), (extra or {}) | header
    )


_OWN_PARTS = (("claims", tuple[Statement, ...]), ("bad_lines", int), ("extra", dict[str, Any]))


def _taken(header: Record, key: str, shape: Any) -> Any:
    try:
        value = msgspec.convert(header[key], shape)
    except (KeyError, msgspec.ValidationError):
        return None
    del header[key]
    return value


def _records(value: Any, header: Record, depth: int = 0) -> Iterator[Any]:
    """The leaves of lists and containers. What stands beside a list of runs goes into `header`."""
    if isinstance(value, list) and depth < _DEEPEST:
        for item in value:
            yield from _records(item, header, depth + 1)
        return
    if not isinstance(value, dict):
        yield value
        return
    inner = [key for key in _CONTAINERS if isinstance(value.get(key), list)]
    if "final_edit_marker" in value and value["final_edit_marker"] is not None:
        header["final_edit_marker"] = value["final_edit_marker"]
    if inner and not _is_span(value) and "command" not in value:
        if "runs" in inner:
            header.update({key: item for key, item in value.items() if key not in (*inner, "final_edit_marker")})
        yield from _records([value[key] for key in inner], header, depth - 1)
    elif set(value) != {"final_edit_marker"}:
        yield value


def _is_span(record: Record) -> bool:
    return "attributes" in record or "spanId" in record or "span_id" in record


def recorded_run(record: Record) -> RecordedRun | None:
    """None if the record has no command. A span's name is not one."""
    keys = {_plain_key(key): key for key in record}
    values = _attributes(record.get("attributes")) | {
        plain: record[key] for plain, key in keys.items() if record[key] is not None
    }
    used = {field: next((name for name in names if name in values), "") for field, names in _FIELDS.items()}
    field = {name: values.get(spelling) for name, spelling in used.items()}
    command = field["command"]
    if isinstance(command, list) and all(isinstance(part, str) for part in command):
        command = shlex.join(command)
    if not isinstance(command, str) or not command.strip():
        return None
    code = _exit_code(field["exit_code"]) if used["exit_code"] else _span_status(record)
    known = {keys.get(spelling) for name, spelling in used.items() if name != "label" or spelling == "label"}
    if code is None:
        known.discard(keys.get(used["exit_code"]))
    extra = {key: value for key, value in record.items() if key not in known and not (key in _FIELDS and value is None)}
    stdout, stderr = _text(field["stdout"]), _text(field["stderr"])
    return RecordedRun(
        _text(field["label"]) or command,
        command,
        _text(field["working_directory"]),
        _time(field["start_timestamp"]),
        _time(field["end_timestamp"]),
        code,
        stdout,
        stderr,
        _text(field["output_digest"]) or output_digest(stdout + stderr),
        (_taken(extra, "extra", dict[str, Any]) or {}) | extra,
    )


def _plain_key(key: str) -> str:
    return key.lower().replace("_", "").replace(".", "").replace("-", "").replace(" ", "")


def _attributes(attributes: Any) -> Record:
    """A mapping, or OTLP's list of keys and typed values."""
    if isinstance(attributes, list):
        pairs = (item for item in attributes if isinstance(item, dict) and isinstance(item.get("key"), str))
        attributes = {item["key"]: _untyped(item.get("value")) for item in pairs}
    items = attributes.items() if isinstance(attributes, dict) else ()
    return {_plain_key(key): value for key, value in items if value is not None}


def _untyped(value: Any, *, item: bool = False) -> Any:
    while isinstance(value, dict) and len(value) == 1:
        value = next(iter(value.values()))
    return [_untyped(part, item=True) for part in value] if isinstance(value, list) and not item else value


def _span_status(record: Record) -> int | None:
    status = record.get("status") if _is_span(record) else None
    code = status.get("code", status.get("status_code")) if isinstance(status, dict) else status
    return _SPAN_STATUS.get(str(code).upper().removeprefix("STATUS_CODE_").removeprefix("STATUSCODE."))


def _exit_code(value: Any) -> int | None:
    found = re.fullmatch(r"(-?\d{1,10})(?:\.0)?", str(value).strip())
    return int(found[1]) if found else None


def _time(value: Any) -> str | float | int | None:
    return value if value is None or type(value) in (int, float) else _text(value) or None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else msgspec.json.encode(value).decode()
