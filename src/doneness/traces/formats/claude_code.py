"""Claude Code session logs.

These run to gigabytes, so rows are decoded straight into types, and what is large stays raw until it is wanted.
"""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct

from doneness.model.trace import Command, Message, ModelCall, ToolUse
from doneness.traces import values
from doneness.traces.reader import DRIFT, Reader, failure_kind
from doneness.traces.values import MOST_TOKENS_IN_A_CALL, STANDARD_SPEEDS, BadCountError, Record, dig, seconds, text_of

NULL = Raw(b"null")
SHELLS = ("Bash", "PowerShell")
SUBAGENT_TOOLS = ("Agent", "Task")
BOOKKEEPING = ("permission-mode", "file-history-snapshot", "queue-operation", "last-prompt", "ai-title", "custom-title")
EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d+)\n?")
REFUSAL = re.compile(r"<tool_use_error>|The user doesn't want|Permission|.{0,80}(requires approval|hook|blocked)", re.I)
NOTIFICATION = re.compile(
    r"<task-notification>\s*<task-id>[^<]*</task-id>\s*<tool-use-id>([^<]+)</tool-use-id>"
    r"(?:\s*<(?!summary)[\w-]+>[^<]*</[\w-]+>)*\s*<summary>Background command [^\n]*exit code (\d+)\)?</summary>"
)
NO_REGION = {None, "", "not_available", "global"}
NOT_A_PROMPT = ("<task-notification>", "<local-command-", "<system-reminder>", "<bash-std")
Count = Annotated[int, Meta(ge=0, lt=MOST_TOKENS_IN_A_CALL)]


class _Lifetimes(Struct, gc=False):
    ephemeral_5m_input_tokens: Count = 0
    ephemeral_1h_input_tokens: Count = 0


class _ServerTools(Struct, gc=False):
    web_search_requests: Count = 0


class _Usage(Struct, gc=False):
    input_tokens: Count
    output_tokens: Count
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: _Lifetimes | None = None
    server_tool_use: _ServerTools | None = None
    speed: str | None = None
    service_tier: str | None = None
    inference_geo: str | None = None
    iterations: Raw = NULL
    type: str = ""
    model: str | None = None


class _Block(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    tool_use_id: str = ""
    is_error: bool | None = None
    text: Raw = NULL
    input: Raw = NULL
    content: Raw = NULL


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    usage: _Usage | None = None
    content: str | list[_Block] | None = None


class _Row(Struct, gc=False, rename="camel"):
    type: str = ""
    message: _Message | str | None = None
    timestamp: datetime | None = None
    uuid: str = ""
    session_id: str = ""
    agent_id: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    cwd: str | None = None
    git_branch: str | None = None
    tool_use_result: Raw = NULL


_decode_row = msgspec.json.Decoder(_Row).decode
_decode_iterations = msgspec.json.Decoder(list[_Usage]).decode


def _opened(raw: Raw) -> Any:
    return values.parse(bytes(raw))


class ClaudeCode(Reader):
    name = "claude-code"
    resumable = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._edits: dict[str, Any] = {}
        self._latest = _Message()
        self._delegations = {use.id for use in self.trace.all(ToolUse) if use.name in SUBAGENT_TOOLS}

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = record.get("type")
        if kind in ("user", "assistant"):
            return isinstance(record.get("message"), dict)
        return kind in BOOKKEEPING or ("sessionId" in record and "parentUuid" in record) or "leafUuid" in record

    def read(self, record: Record) -> None:
        self._read_row(_decode_row(msgspec.json.encode(record)))

    def take_lines(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            try:
                row = _decode_row(line)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                self.take_line(line)
                if self.unfinished:
                    return
                continue
            if row.type == "assistant" or row.type == "user":
                try:
                    self._read_row(row)
                except DRIFT as error:
                    self.reject(error)
            elif type(row.message) is _Message and row.message.usage:
                self.skip(f"Records with usage but of an unknown type (the {self.name} format may have drifted)")

    def take(self, value: Any) -> None:
        # A record of a type that we do not know may give any meaning to the fields that we do.
        if not isinstance(value, dict) or value.get("type") in ("user", "assistant"):
            super().take(value)

    def reject(self, error: Exception) -> None:
        bad_count = isinstance(error, msgspec.ValidationError) and str(error).endswith(("_tokens`", "_requests`"))
        super().reject(BadCountError() if bad_count and "missing" not in str(error) else error)

    def _read_row(self, row: _Row) -> None:
        message, session = row.message, self.session
        if type(message) is not _Message:
            raise KeyError("message")
        agent = (row.agent_id or "sidechain") if row.is_sidechain else ""
        if session.id != row.session_id or session.agent != agent or not session.cwd:
            session = self.enter(row.session_id, agent)
            session.cwd = session.cwd or row.cwd or ""
        if row.git_branch:
            session.branch = row.git_branch
        blocks = message.content
        if row.type == "assistant":
            if message.model == "<synthetic>":
                self._local_message(row, message)
                return
            if message.id != self._latest.id or message.usage != self._latest.usage or not message.id:
                self._usage(row, message)
        if not isinstance(blocks, list):
            self._said(row, message, blocks or "")
            return
        for block in blocks:
            if block.type == "tool_result":
                if self.content or block.is_error or block.tool_use_id in self._delegations:
                    self._result(row, block)
            elif block.type == "tool_use":
                self._tool_use(row, block)
            elif block.type == "text" and (self.content or row.type == "user") and blocks[0].type != "tool_result":
                self._said(row, message, text_of(_opened(block.text)))

    def _local_message(self, row: _Row, message: _Message) -> None:
        """The client wrote this itself, with no call behind it."""
        if row.is_api_error_message:
            texts = [_opened(block.text) for block in message.content or () if isinstance(block, _Block)]
            self.fail(failure_kind(texts), seconds(row.timestamp), row.uuid)

    def _said(self, row: _Row, message: _Message, text: str) -> None:
        if row.type == "user":
            self._prompt(row, text)
        else:
            self._text(row, "assistant", message.id or row.uuid, text)

    def _text(self, row: _Row, role: str, message_id: str, text: str) -> None:
        earlier = self.find(Message, message_id)
        if earlier and not text.startswith(earlier.text):
            text = earlier.text if text in earlier.text else f"{earlier.text}\n\n{text}"
        self.say(role, text, seconds(row.timestamp), message_id)

    def _usage(self, row: _Row, message: _Message) -> None:
        """One response is written as several rows, whose output count grows: the largest is the true one."""
        self._latest, usage = message, message.usage
        call_id = message.id or row.uuid or values.fingerprint(row.session_id, row.timestamp, usage)
        earlier = self.find(ModelCall, call_id)
        time = earlier.time if earlier else seconds(row.timestamp)
        if usage is None:
            if not earlier:
                self.note(f"Replies without usage (the {self.name} format may have drifted)")
                self.call(call_id, time, message.model, {}, usage="missing")
            return
        if earlier is None or usage.output_tokens >= earlier.output:
            self._count(call_id, time, message.model, usage, row)
        if usage.iterations is not NULL and bytes(usage.iterations).find(b"advisor_message") > 0:
            for place, extra in enumerate(_decode_iterations(usage.iterations)):
                if extra.type == "advisor_message":
                    self._count(f"{call_id}:{place}", time, extra.model, extra, row)

    def _count(self, call_id: str, time: float | None, model: str | None, usage: _Usage, row: _Row) -> None:
        fresh, output, read = usage.input_tokens, usage.output_tokens, usage.cache_read_input_tokens or 0
        written, hour, short = usage.cache_creation_input_tokens or 0, 0, 0
        if split := usage.cache_creation:
            hour, short = split.ephemeral_1h_input_tokens, split.ephemeral_5m_input_tokens
        searches = usage.server_tool_use.web_search_requests if usage.server_tool_use else 0
        standard = usage.speed in STANDARD_SPEEDS and usage.service_tier in STANDARD_SPEEDS
        speed = "" if standard else values.speed(usage.speed, usage.service_tier)
        region = "" if usage.inference_geo in NO_REGION else usage.inference_geo or ""
        short = written - hour if written > hour + short else short
        branch = row.git_branch or ""
        self.put(
            ModelCall(call_id, time, model or "", fresh, output, read, short, hour, branch, speed, region, searches)
        )

    def _tool_use(self, row: _Row, block: _Block) -> None:
        if block.name in SUBAGENT_TOOLS:
            self._delegations.add(block.id)
        if not self.content:
            self.put(ToolUse(block.id, None, block.name))
            return
        arguments = _opened(block.input)
        if block.name in SHELLS and isinstance(arguments, dict):
            arguments["cwd"] = row.cwd
        self.request(block.id, seconds(row.timestamp), block.name, arguments)
        self._edits[block.id] = {key: dig(arguments, key) for key in ("file_path", "notebook_path")}

    def _prompt(self, row: _Row, text: str) -> None:
        time = seconds(row.timestamp)
        if finished := NOTIFICATION.match(text):
            command = self.find(Command, finished[1])
            self.ended(finished[1], time, int(finished[2]), command.output if command else "")
        elif text.startswith("[Request interrupted"):
            self.fail("interrupted", time, row.uuid)
        elif not (row.is_meta or row.is_compact_summary or text.startswith(NOT_A_PROMPT)):
            self._text(row, "user", row.uuid, text)

    def _result(self, row: _Row, block: _Block) -> None:
        use_id = block.tool_use_id
        use = self.find(ToolUse, use_id)
        name = use.name if use else ""
        if name in SUBAGENT_TOOLS and (agent := dig(_opened(row.tool_use_result), "agentId")):
            self.session.subagents.append(values.word(agent))
        time, arguments = seconds(row.timestamp), self._edits.pop(use_id, None)
        if name in SHELLS:
            self._command_result(use_id, time, block, _opened(row.tool_use_result))
        elif block.is_error:
            self.fail("tool", time, use_id)
        else:
            self.edited(use_id, time, name, arguments)

    def _command_result(self, use_id: str, time: float | None, block: _Block, details: Any) -> None:
        output, command = text_of(_opened(block.content)), self.find(Command, use_id)
        if not block.is_error:
            background = bool(dig(details, "backgroundTaskId") or (command and command.background))
            # An "interpretation" is given where a code other than 0 is no error, as when grep finds nothing.
            unknown = background or dig(details, "interrupted") or dig(details, "returnCodeInterpretation")
            self.ended(use_id, time, None if unknown else 0, output, background=background)
        elif failed := EXIT_CODE.match(output):
            self.ended(use_id, time, int(failed[1]), output[failed.end() :])
        else:
            self.ended(use_id, time, None, output, refused=bool(REFUSAL.match(output)))
            self.fail("refused" if REFUSAL.match(output) else "interrupted", time, use_id)
