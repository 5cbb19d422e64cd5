"""The entry point of the programs that stand in for a toolchain on PATH: `MODULE REAL_PROGRAM WORDS...`."""

from __future__ import annotations

import subprocess
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable


def relay(argv: list[str], read: Callable[[str], None]) -> int:
    """Run a program, and hand on each line of both its streams."""
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        for line in process.stdout or ():
            read(line.decode(errors="replace"))
    return process.returncode


def main() -> None:
    module, program, *words = sys.argv[1:]
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)  # type: ignore[union-attr]
    code = __import__("_doneness." + module, fromlist=["main"]).main(program, words)
    sys.exit(code if code >= 0 else 128 - code)
