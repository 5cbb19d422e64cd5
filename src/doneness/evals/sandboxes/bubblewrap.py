"""A bubblewrap sandbox that starts empty: the system and the tools are added, and the user's files are not."""

import os
import platform
import re
import shutil
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from doneness.errors import InputError
from doneness.evals.sandboxes.box import Mount, in_place, steers_launcher
from doneness.evals.sandboxes.installs import installation, tool_variables, toolchains, version_line
from doneness.model.digest import digest
from doneness.repo.disk import entries
from doneness.repo.environments import environment_of
from doneness.runners.sandbox import CREDENTIALS, ISOLATION, require_sandbox

_SYSTEM = ("/usr", "/etc", "/opt", "/nix", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_RESOLVER = Path("/etc/resolv.conf")
_FRESH = ("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--dir", "/root", "--dir", "/var/tmp")
_RUNTIMES = {
    "python3": r"python|pytest|\buv\b|\btox\b",
    "node": r"\b(node|npm|npx|pnpm|yarn)\b",
    "go": r"\bgo\b",
    "cargo": r"\bcargo\b",
    "java": r"\b(mvn|java)|gradle",
}


class Bubblewrap:
    def __init__(self, hidden: Sequence[Path], test_command: str, checkout: Path | None) -> None:
        try:
            require_sandbox()
        except InputError as error:
            raise InputError(str(error).replace("run without --sandbox", "use --sandbox docker")) from None
        self._hidden = {path.resolve() for path in (*hidden, *(Path.home() / name for name in (".", *CREDENTIALS)))}
        self._test_command = test_command
        pythons = sorted(checkout.glob("*/pyvenv.cfg")) if checkout else []
        own = [str(settings.with_name("bin")) for settings in pythons[:1]]
        self.search_path = os.pathsep.join([*own, os.environ.get("PATH", os.defpath)])

    def wrap(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], mounts: Sequence[Mount], *, network: bool = False
    ) -> tuple[list[str], dict[str, str]]:
        # The resolver's file is often a link into /run, where its neighbours are sockets that reach the network too.
        system = [path for path in (*map(Path, _SYSTEM), *[_RESOLVER.resolve()] * network) if path.exists()]
        program = shutil.which(argv[0], path=self.search_path)
        tools = {*_toolchains(self.search_path, Path.home()), *(installation(Path(program)) if program else ())}
        hidden = {path for path in self._hidden if path.exists()}
        shown = [*system, *(path for path in tools - hidden if _needs_mount(path, system, hidden, tools, mounts))]
        around = {*shown, *(mount.source for mount in mounts if mount.source == mount.target)}
        masks = [path for path in hidden if not around.isdisjoint(path.parents)]
        steps = [(path, ["--tmpfs", str(path)] if path.is_dir() else _blank(path)) for path in masks]
        steps += [(mount.target, _bind(mount)) for mount in (*map(in_place, shown), *mounts)]
        # A folder goes in before whatever lies within it, and at one place the later step wins.
        layers = [word for _, words in sorted(steps, key=lambda step: len(step[0].parts)) for word in words]
        inside = {**tool_variables(), "PATH": self.search_path, **env}
        spelled = [word for name in filter(steers_launcher, inside) for word in ("--setenv", name, inside[name])]
        options = [*ISOLATION, *["--share-net"] * network, *_FRESH, *layers, *spelled, "--chdir", str(cwd)]
        inherited = {name: value for name, value in inside.items() if not steers_launcher(name)}
        return [shutil.which("bwrap") or "bwrap", *options, "--", *argv], inherited

    def failed(self, exit_code: int | None, output: str) -> bool:
        return exit_code == 1 and output.startswith("bwrap: ")

    def describe(self) -> dict[str, str]:
        facts = {"sandbox": "bubblewrap", "system": f"{platform.system()} {platform.machine()}"}
        for name, mention in _RUNTIMES.items():
            if re.search(mention, self._test_command) and (program := shutil.which(name, path=self.search_path)):
                facts[name] = version_line(program)
                if environment := environment_of(Path(program)):
                    names = (entry.name for site in environment.with_inherited().sites for entry in entries(site))
                    facts["packages"] = digest(sorted(name for name in names if name.endswith("-info")))[:16]
        return facts

    def close(self) -> None:
        """A sandbox dies with its command."""


@cache
def _toolchains(search_path: str, _home: Path) -> set[Path]:
    return toolchains(search_path)


def _needs_mount(
    path: Path, system: Sequence[Path], hidden: set[Path], tools: set[Path], mounts: Sequence[Mount]
) -> bool:
    """Not if a folder around it shows it already, or a trial's own files take its place."""
    if path in system or any(path.is_relative_to(mount.target) for mount in mounts):
        return False
    nearest = next((parent for parent in path.parents if parent in hidden or parent in tools or parent in system), None)
    return nearest is None or nearest in hidden


def _blank(path: Path) -> list[str]:
    return ["--dev-bind", os.devnull, str(path)]  # Under any other bind, a device cannot be opened.


def _bind(mount: Mount) -> list[str]:
    return ["--bind" if mount.writable else "--ro-bind", str(mount.source), str(mount.target)]
