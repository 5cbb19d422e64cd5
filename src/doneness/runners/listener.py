"""The folder and environment through which runners inside a command are heard and steered."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import msgspec

from doneness.model.run import Selection
from doneness.runners.launch import Launch

SHIMS = Path(__file__).resolve().parent / "shims"
FOLDER_VARIABLE = "DONENESS_LISTENER"
FEW_FILES = 4


class Listener:
    def __init__(self, launch: Launch, folder: Path, script: str) -> None:
        self.launch, self.folder = launch, folder
        self.script = script
        """The command, with the scripts that it calls."""
        self.selection = launch.selection or Selection()
        wanted = [(launch.root / path).resolve() for path in self.selection.paths]
        self.paths = [path for path in wanted if path.exists()] if wanted else None
        """The selected paths that exist; None when nothing narrows by path."""
        self.env = {name: value for name, value in launch.env.items() if name != "DONENESS_INSIDE"}
        self.env[FOLDER_VARIABLE] = str(folder)
        self.request: dict[str, object] = {
            "root": str(launch.root.resolve()),
            "checkout": str(launch.checkout.resolve()),
            # The command may yet generate a file that is missing.
            "paths": [str(path) for path in wanted] or None,
            "others": [str(launch.root / path) for path in self.selection.others],
            "names": self.selection.names,
            "stop_at_failure": self.selection.stop_at_failure,
            # Starting parallel workers costs more than so few tests do.
            "small": self.paths is not None and (len(self.paths) <= FEW_FILES or bool(self.selection.names)),
        }

    def save(self) -> None:
        (self.folder / "request.json").write_bytes(msgspec.json.encode(self.request))

    def prepend(self, name: str, value: str, separator: str = os.pathsep) -> None:
        self.env[name] = separator.join(filter(None, (value, self.env.get(name))))

    def stand_in(self, program: str, body: str) -> None:
        """Put a shell script ahead of a program on PATH. In `body`, `$real` is the program that it hides."""
        folder, path = self.folder / "bin", self.env.get("PATH", os.defpath)
        if not shutil.which(program, path=path):
            return
        if not folder.exists():
            folder.mkdir()
            self.prepend("PATH", str(folder))
        # Searching only the rest of PATH keeps two stand-ins, as in a nested run, from calling each other.
        lookup = (
            f"ours={shlex.quote(str(folder))}; rest=:$PATH\n"
            'rest=${rest##*:"$ours":}\n'
            f"real=$(PATH=$rest; command -v {program})"
        )
        (folder / program).write_text(f"#!/bin/sh\n{lookup}\n{body}\n")
        (folder / program).chmod(0o755)

    def stand_in_for_tests(self, program: str, subcommands: str) -> None:
        """Hand calls that may run tests to the Python module named after the program."""
        start = "import sys; sys.path.insert(0, sys.argv.pop(1)); from _doneness.stand_in import main; main()"
        python = shlex.join([sys.executable, "-I", "-S", "-c", start, str(SHIMS / "python"), program])
        self.stand_in(program, f'case " $* " in {subcommands}) exec {python} "$real" "$@";; esac\nexec "$real" "$@"')
