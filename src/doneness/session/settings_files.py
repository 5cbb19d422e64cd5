"""Editing a client's settings so that the edit can be undone to the byte."""

import re
from codecs import BOM_UTF8
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from doneness.agents.hooking.entries import add_entries, misshapen, our_entries, remove_entries
from doneness.agents.hooking.protocol import Client, Json
from doneness.config.decode import parse_json
from doneness.errors import InputError
from doneness.files.atomic import replace_file
from doneness.files.reading import read_file
from doneness.session.state import short

_STRING_OR_COMMENT = rb'("(?:[^"\\\n]|\\.)*+"?)|//.*|/\*(?s:.*?)(?:\*/|\Z)'


class _Receipt(Struct):
    before: bytes | None
    """None if there was no file."""
    after: str
    """The digest of what we wrote. While the file still has it, `before` is put back."""
    made_folder: bool


class SettingsFile:
    def __init__(self, client: Client, path: Path, receipts: Path) -> None:
        self.client, self.path = client, path
        self._receipt_file = receipts / short(str(path))
        self._data = read_file(path) if path.exists() else None

    def settings(self) -> Json:
        """Gemini CLI allows comments."""
        plain = self._without_comments()
        settings: Json = parse_json(plain, str(self.path)) if plain.removeprefix(BOM_UTF8).strip() else {}
        if problem := misshapen(settings, self.client):
            raise InputError(f"{self.path}: {problem}; correct it and try again.")
        return settings

    def add(self, program: str) -> bool:
        settings = self.settings()
        add_entries(settings, self.client, program)
        if settings == self.settings():
            return False
        data, earlier = self._encoded(settings), self._receipt()
        made_folder = earlier.made_folder if earlier else not self.path.parent.exists()
        receipt = _Receipt(self._without_ours(), sha256(data).hexdigest(), made_folder)
        replace_file(self._receipt_file, msgspec.msgpack.encode(receipt), mode=0o600)  # Settings may hold keys.
        replace_file(self.path.resolve(), data)
        return True

    def remove(self) -> bool:
        if not our_entries(self.settings()):
            return False
        data, receipt = self._without_ours(), self._receipt()
        if data is not None:
            replace_file(self.path.resolve(), data)
        else:
            self.path.unlink()
            if receipt and receipt.made_folder and not any(self.path.parent.iterdir()):
                self.path.parent.rmdir()
        self._receipt_file.unlink(missing_ok=True)
        return True

    def _without_ours(self) -> bytes | None:
        settings, receipt = self.settings(), self._receipt()
        if not our_entries(settings):
            return self._data
        if receipt and receipt.after == sha256(self._data or b"").hexdigest():
            return receipt.before
        remove_entries(settings)
        return None if not settings and receipt and receipt.before is None else self._encoded(settings)

    def _without_comments(self) -> bytes:
        return re.sub(_STRING_OR_COMMENT, lambda found: found[1] or b"\n" * found[0].count(b"\n"), self._data or b"")

    def _receipt(self) -> _Receipt | None:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.msgpack.decode(self._receipt_file.read_bytes(), type=_Receipt)
        return None

    def _encoded(self, settings: Json) -> bytes:
        """In the file's own indentation and line ends. A byte-order mark goes, since not every client reads one."""
        old = self._data or b""
        if self._without_comments() != old:
            raise InputError(
                f"{self.path} has comments, which an edit would lose; remove them, or edit it by hand to have or to "
                f"lack what `doneness hook install {self.client.name} --print` shows."
            )
        indent = re.search(rb'\n([ \t]+)"', old)
        text = msgspec.json.format(msgspec.json.encode(settings), indent=1) + b"\n"
        text = re.sub(rb"(?m)^ +", lambda depth: (indent[1] if indent else b"  ") * len(depth[0]), text)
        return text.replace(b"\n", b"\r\n") if b"\r\n" in old else text
