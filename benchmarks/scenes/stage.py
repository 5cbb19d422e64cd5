"""What a scene times its steps with: one method for each way into the product."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from hooks import fire
from timing import DONENESS, CommandError, Timing, run

from scenes.coverage import CLI, HOOK, HTTP, MCP, PYTHON, command_in


class Scene(NamedTuple):
    unit: str
    sizes: tuple[int, ...]
    play: Callable[["Stage", int], None]


SCENES: dict[str, Scene] = {}


def scene(unit, usual):
    """With no usual size, it is played once."""

    def register(play):
        sizes = (max(usual // 10, 1), usual, usual * 10) if usual else (0,)
        SCENES[play.__name__] = Scene(unit, sizes, play)
        return play

    return register


class Row(NamedTuple):
    face: str
    entry: str
    label: str
    flat: bool
    """Its job is the same at every size."""


class Stage:
    def __init__(self, folder, rows):
        self.folder, self.root, self._rows, self._seen = folder, folder / "project", rows, set()
        self.root.mkdir()

    def record(self, face, entry, text, note, flat, timing):
        """A step that is repeated counts the first time."""
        row = Row(face, entry, f"`{text}`" + f", {note}" * bool(note), flat)
        if row not in self._seen:
            self._seen.add(row)
            self._rows.setdefault(row, []).append(timing._replace(output=""))

    def untimed(self, words, *values, ok=(0,)):
        """Each `{}` among the words stands for a value. With `--json`, the document comes back."""
        return self._run(words, values, ok)[0]

    def cli(self, words, *values, ok=(0,), flat=False, note=""):
        answer, timing = self._run(words, values, ok)
        self.record(CLI, command_in(words.split()), words.replace("{}", "…"), note, flat, timing)
        return answer

    def _run(self, words, values, ok):
        filling = iter(values)
        argv = [next(filling) if word == "{}" else word for word in shlex.split(words)]
        timing = run([DONENESS, *argv], self.root, ok=ok)
        return json.loads(timing.output) if "--json" in argv else timing.output, timing

    def hook(self, client, event, note="", flat=False, **fields):
        timing = fire(client, self.root, event, **fields)
        self.record(HOOK, f"{client} {event}", f"{client} {event}", note, flat, timing)

    def python(self, code):
        """In a new process, so that imports count. The row is that of the first function named."""
        timing = run([sys.executable, "-c", f"from doneness import *; {code}"], self.root)
        self.record(PYTHON, code.partition("(")[0], code, "", False, timing)

    @contextmanager
    def _started(self, words):
        started = time.perf_counter()
        argv = [DONENESS, *words.split()]
        with subprocess.Popen(argv, cwd=self.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                yield (
                    process,
                    lambda: self.record(CLI, argv[1], argv[1], "until it answers", True, _since(started, 0.0, process)),
                )
            finally:
                process.terminate()

    @contextmanager
    def http(self):
        with self._started("serve --port 0 --actor owner --json") as (process, ready):
            address = json.loads(b"".join(process.stdout.readline() for _ in range(4)))
            with closing(HTTPConnection(address["url"].removeprefix("http://"), timeout=600)) as connection:
                client = Http(self, process, connection, address["token"])
                client.ask("GET", "/healthz", None, "")
                ready()
                yield client

    @contextmanager
    def mcp(self):
        with self._started("mcp --actor agent") as (process, ready):
            client, about = Mcp(self, process), {"name": "benchmark", "version": "1"}
            client.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about})
            client.send({"method": "notifications/initialized"})
            ready()
            yield client


def _cpu_of(process):
    """With its finished children's. Without Linux's figure, the clock stands in."""
    try:
        fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return time.perf_counter()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def _since(started, used, process):
    wall = time.perf_counter() - started
    return Timing(wall, min(wall, _cpu_of(process) - used))


class Http(NamedTuple):
    stage: Stage
    process: subprocess.Popen
    connection: HTTPConnection
    token: str

    def __call__(self, route, *values, body=None, token="", flat=True):
        """The values fill the route's `{names}`. A body that is text is sent as a form."""
        method, path = re.sub(r"\{\w+\}", "{}", route).format(*values).split()
        started, used = time.perf_counter(), _cpu_of(self.process)
        text = self.ask(method, path, body if body is None or isinstance(body, str) else json.dumps(body), token)
        self.stage.record(HTTP, route.partition("?")[0], route, "", flat, _since(started, used, self.process))
        return json.loads(text) if path.startswith("/api/") else text

    def ask(self, method, path, body, token):
        self.connection.close()  # the server drops one that was idle
        self.connection.request(method, path, body, {"Authorization": f"Bearer {token or self.token}"})
        response = self.connection.getresponse()
        text = response.read().decode()
        if response.status >= 400:
            raise CommandError(f"{method} {path} gave {response.status}: {text[-1500:]}")
        return text


class Mcp(NamedTuple):
    stage: Stage
    process: subprocess.Popen

    def __call__(self, tool, flat=True, note="", **arguments):
        started, used = time.perf_counter(), _cpu_of(self.process)
        result = self.ask("tools/call", {"name": tool, "arguments": arguments})
        self.stage.record(MCP, tool, tool, note, flat, _since(started, used, self.process))
        return result["structuredContent"]

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, parameters):
        self.send({"id": time.monotonic_ns() % 10**12, "method": method, "params": parameters})
        answer = next((message for message in map(json.loads, self.process.stdout) if "id" in message), {})
        if "result" not in answer or answer["result"].get("isError"):
            raise CommandError(f"{parameters.get('name', method)} gave {str(answer)[:1500]}")
        return answer["result"]
