"""The file in which people and CI pass on their records: counts and identifiers, with no content and no paths."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.limits import LARGEST_DOCUMENT
from doneness.model.spend import Origin
from doneness.model.trace import Event, HumanTime, ModelCall, Session, ToolUse
from doneness.traces import values

SIGNATURE = b'"doneness_cost_export"'


class Record(Struct):
    origin: Origin
    session: Session


class Export(Struct):
    doneness_cost_export: Literal[1]
    sessions: list[Record]


def is_export(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb", buffering=0) as file:
        head = file.read(64)
        file.seek(max(0, path.stat().st_size - 64))  # a tool that rewrote it may have put the key last
        return SIGNATURE in head + file.read()


def read_export(path: Path) -> Export:
    try:
        export = msgspec.json.decode(read_file(path, LARGEST_DOCUMENT).decode("utf-8-sig"), type=Export)
        for record in export.sessions:
            values.amount(record.origin.judged.minutes)
            for event in record.session.events:
                _check(event)
    except values.BadCountError:
        raise InputError(
            f"{path} holds a negative or absurd count; write it again with: doneness cost export"
        ) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a whole cost export ({error}); write one with: doneness cost export") from None
    return export


def _check(event: Event) -> None:
    values.amount(event.time, values.LAST_SECOND)
    if isinstance(event, ModelCall):
        counts = (event.input, event.output, event.cache_read, event.cache_write, event.cache_write_1h)
        for number in (*counts, event.web_searches, event.count):
            values.count(number)
    if isinstance(event, ModelCall | ToolUse):
        values.amount(event.usd)
    elif isinstance(event, HumanTime):
        values.amount(event.minutes)
