"""JSON that a person may read."""

import msgspec


def indented_json(document: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"
