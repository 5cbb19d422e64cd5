"""OpenCode: exports, server messages, the stream of `run --format json`, stored messages and its database."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

from doneness.errors import InputError
from doneness.traces import values
from doneness.traces.reader import Reader, failure_kind
from doneness.traces.values import Record, dig, exit_code, fingerprint, seconds, stored_cost, word

PART_TYPES = ("step-start", "step-finish", "tool", "text")
ROWS = """
    SELECT message.id, message.session_id, session.parent_id, message.data, part.data
    FROM message LEFT JOIN session ON session.id = message.session_id LEFT JOIN part ON part.message_id = message.id
    ORDER BY message.time_created, message.id, part.id
"""


class OpenCode(Reader):
    name = "opencode"

    @staticmethod
    def recognises(record: Record) -> bool:
        return (
            ("sessionID" in record and ("part" in record or "role" in record))
            or (isinstance(record.get("info"), dict) and "parts" in record)
            or ("messages" in record and word(dig(record, "info", "id")).startswith("ses"))
            or record.get("type") in ("step-start", "step-finish")
        )

    def read(self, record: Record) -> None:
        if "messages" in record:
            for message in record["messages"]:
                parent = {"parentSessionID": record["info"].get("parentID")}
                self.guarded(self._message, message["info"] | parent, message["parts"])
        elif "info" in record:
            self._message(record["info"], record["parts"])
        elif "role" in record:
            self._message(record, [])
        elif "part" in record:
            self.enter(record["sessionID"])
            self._part(record["part"], {"role": "assistant"}, seconds(record.get("timestamp")))
        elif record.get("type") in PART_TYPES:
            self.enter(record.get("sessionID")).cwd = word(record.get("_cwd"))
            self.carry["model"] = record.get("_model") or self.carry.get("model")
            info = {"role": record.get("_role", "assistant"), "modelID": self.carry["model"]}
            self._part(record, info, seconds(record.get("_ts")))
        elif record.get("type") == "error":
            self.fail(failure_kind(record.get("error")), seconds(record.get("timestamp")))

    def _message(self, info: Record, parts: list[Record]) -> None:
        parent = info.get("parentSessionID")
        session = self.enter(parent, info["sessionID"]) if parent else self.enter(info["sessionID"])
        session.cwd = session.cwd or word(dig(info, "path", "cwd"))
        time = seconds(dig(info, "time", "created"))
        # The message repeats its steps' usage, so it counts only where there are no steps.
        if info.get("tokens") and not any(part.get("type") == "step-finish" for part in parts):
            self._usage(info, info, time)
        # A step's usage is written after the tools that it asked for.
        for part in sorted(parts, key=lambda part: part.get("type") != "step-finish"):
            self.guarded(self._part, part, info, time)
        if info.get("error"):
            self.fail(failure_kind(dig(info, "error", "name")), time)

    def _part(self, part: Record, info: Record, time: float | None) -> None:
        kind = part.get("type")
        if kind == "step-finish":
            self._usage(part, info, time)
        elif kind == "text" and not part.get("synthetic"):
            self.say(info["role"], part.get("text"), time)
        elif kind == "tool":
            state = part["state"]
            times = (seconds(dig(state, "time", "start")) or time, seconds(dig(state, "time", "end")))
            output, code = word(state.get("output") or state.get("error")), exit_code(dig(state, "metadata", "exit"))
            failed = state.get("status") != "completed"
            self.tool(word(part["callID"]), times, part["tool"], state.get("input"), output, code, failed)

    def _usage(self, holder: Record, info: Record, time: float | None) -> None:
        usage = holder["tokens"]
        cache = (dig(usage, "cache", "read"), dig(usage, "cache", "write"))
        counts = values.tokens(usage["input"], usage["output"], *cache, inside=False)
        if usage.get("total") != sum(counts.values()):
            counts["output"] += values.count(usage.get("reasoning"))
        if any(counts.values()):
            # A fork copies messages under new ids, with the same times and counts.
            fields = {"provider": word(info.get("providerID")), "usd": stored_cost(holder.get("cost"))}
            self.call(fingerprint(self.name, time, counts), time, info.get("modelID"), counts, **fields)


def database_messages(path: Path) -> Iterator[Record | None]:
    """Each message with its parts, as the server gives them; None for one that is not JSON."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            for (_, session, parent, data), rows in groupby(database.execute(ROWS), key=lambda row: row[:4]):
                try:
                    info = values.parse(data.encode()) | {"sessionID": session, "parentSessionID": parent}
                    yield {"info": info, "parts": [values.parse(row[4].encode()) for row in rows if row[4]]}
                except (ValueError, TypeError, AttributeError):
                    yield None
    except (sqlite3.Error, UnicodeError) as error:  # SQLite's own message may quote the damaged bytes.
        raise InputError(f"{path} is not a readable OpenCode database ({error}); try `opencode export`.") from None
