"""The other tools, at the versions that the figures name. Each is installed into the cache when it is first wanted."""

import hashlib
import os
import subprocess
import sys
from functools import cached_property
from pathlib import Path

import click

PYTHON_TOOLS = {
    "countercheck": "agent-countercheck==0.14.0",
    "checkwash": "checkwash==0.9.0",
    "countersign": "countersign-cli==0.3.5",
    "proof-of-work": "proof-of-work-agent==0.2.0",
    "bevis": "bevis==0.2.1",
    "mergen": "mergen-verdict==2.1.3",
    "dunnit": "dunnit==0.3.0",
    "unfaked": "unfaked==0.2.0",
}
CCUSAGE = "ccusage@20.0.24"
USERS_OWN = dict(os.environ)
"""Installers need the user's settings, which a benchmark hides."""


class Peers:
    def __init__(self, cache: Path, environment: Path | None, ccusage: Path | None) -> None:
        self._cache, self._environment, self._ccusage = cache, environment, ccusage

    def program(self, name: str) -> Path:
        """One of the Python tools, or the `python` that has them and pytest."""
        path = self._python_tools / "bin" / name
        if not path.exists():
            raise click.ClickException(f"{path} is missing; leave out --peers to have it installed.")
        return path

    def title(self, name: str) -> str:
        """With the version that is really installed."""
        if name not in PYTHON_TOOLS:
            return name
        package = PYTHON_TOOLS[name].partition("==")[0].replace("-", "_")
        found = next(self._python_tools.glob(f"lib/*/site-packages/{package}-*.dist-info"), None)
        return f"{name} {found.stem.rpartition('-')[2]}" if found else name

    @cached_property
    def _python_tools(self) -> Path:
        return self._environment or self._installed(
            [sys.executable, "-m", "venv", "."], ["bin/pip", "install", "-q", "pytest", *PYTHON_TOOLS.values()]
        )

    @cached_property
    def ccusage(self) -> Path:
        install = ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund", CCUSAGE]
        return self._ccusage or self._installed(install) / "node_modules/.bin/ccusage"

    def _installed(self, *commands: list[str]) -> Path:
        folder = self._cache / f"peers-{hashlib.sha256(repr(commands).encode()).hexdigest()[:8]}"
        if not (done := folder / "installed").exists():
            folder.mkdir(parents=True, exist_ok=True)
            for command in commands:
                click.echo(f"In {folder}: {' '.join(command)}", err=True)
                try:
                    subprocess.run(command, cwd=folder, env=USERS_OWN, stdout=sys.stderr, check=True)
                except (OSError, subprocess.CalledProcessError) as error:
                    advice = "install the peer yourself, and give --peers or --ccusage"
                    raise click.ClickException(f"{command[0]} failed ({error}); {advice}.") from None
            done.touch()
        return folder
