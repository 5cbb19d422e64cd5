"""Docker containers that are removed however this process ends."""

import csv
import io
import os
import secrets
import shutil
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from doneness.errors import InputError
from doneness.evals.sandboxes.box import Mount, in_place, steers_launcher
from doneness.evals.sandboxes.installs import own_installation
from doneness.runners.process import run_process
from doneness.runners.watchdog import start_watchdog

LABEL = "doneness.trial"
DEFAULT_IMAGE = "python:3.12"
_USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_SWEBENCH_PYTHON = "/opt/miniconda3/envs/testbed/bin"
_BORROWED = Path("/doneness/bin")
_PULL_SECONDS = 3600
_ITS_OWN_FAILURE = 125
# With --init, as under bubblewrap, orphans are reaped and a signal has its usual effect on the command.
_ALWAYS = (
    *("--rm", "--init", "--entrypoint=", "--no-healthcheck", "--log-driver=none"),
    *("--cap-drop=ALL", "--security-opt=no-new-privileges"),
)
# Unless they are given, docker fills these in from the user's config.json, passwords and all.
_PROXIES = [case(f"{kind}_proxy") for kind in ("http", "https", "ftp", "all", "no") for case in (str.lower, str.upper)]
# If the pipe closes unannounced we were stopped, perhaps while a container was still being made, so it looks twice.
_SWEEP = """
sweep() { found=$(docker ps --all --quiet --filter "$1"); [ -z "$found" ] || docker rm --force --volumes $found; }
read -r finished || { sweep "$1"; sleep 2; }
sweep "$1"
"""


class ImageFacts(NamedTuple):
    id: str
    search_path: str


class Sweeper:
    """A process of its own that removes the matching containers when it is closed, or when we die."""

    def __init__(self, container_filter: str) -> None:
        self._process = start_watchdog(_SWEEP, container_filter)

    def close(self) -> None:
        if self._process.returncode is None:
            self._process.communicate(b"" if sys.exception() else b"\n")


class Docker:
    def __init__(self, image: str, network: str, *, swebench: bool = False) -> None:
        self.image, self._network = image_facts(image), network
        self.search_path = ":".join([*[_SWEBENCH_PYTHON] * swebench, self.image.search_path, str(_BORROWED)])
        self._label = f"{LABEL}={secrets.token_hex(8)}"
        self._sweeper = Sweeper(f"label={self._label}")

    def options(self, mounts: Sequence[Mount], *, network: bool) -> list[str]:
        place = [f"--label={self._label}", f"--network={self._network if network else 'none'}"]
        no_proxies = [] if network else [f"--env={name}=" for name in _PROXIES]
        binds = map(_mount, {mount.target: mount for mount in mounts}.values())
        return [*_ALWAYS, *user_options(_daemon_features()), *place, *no_proxies, *binds]

    def wrap(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], mounts: Sequence[Mount], *, network: bool = False
    ) -> tuple[list[str], dict[str, str]]:
        inside, outside = {"PATH": self.search_path, **env}, client_variables()
        # A value goes by name where it can, since a command line is there for every user to read.
        named = {name: value for name, value in inside.items() if name not in outside and not steers_launcher(name)}
        variables = [f"--env={name}" if name in named else f"--env={name}={value}" for name, value in inside.items()]
        options = [*self.options(mounts, network=network), "--interactive", f"--workdir={cwd}", *variables]
        return ["docker", "run", *options, self.image.id, *argv], named | outside

    def failed(self, exit_code: int | None, output: str) -> bool:
        return exit_code == _ITS_OWN_FAILURE

    def describe(self) -> dict[str, str]:
        return {"sandbox": "docker", "image": self.image.id}

    def close(self) -> None:
        self._sweeper.close()


def borrowed(program: str) -> tuple[str, list[Mount]]:
    """This machine's copy of an agent, and the mounts that it needs. Without one, the image has to hold it."""
    found = shutil.which(program)
    if found is None or sys.platform != "linux":
        return program, []
    node = [Mount(Path(path).resolve(), _BORROWED / "node") for path in [shutil.which("node")] if path]
    return str(Path(found).resolve()), [*map(in_place, own_installation(Path(found))), *node]


def client_variables() -> dict[str, str]:
    """What the `docker` program needs to find its daemon."""
    kept = {name: value for name, value in os.environ.items() if name.startswith(("DOCKER_", "XDG_RUNTIME", "SSH_A"))}
    home = Path.home()
    return {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(home), "DOCKER_CONFIG": f"{home}/.docker"} | kept


def image_facts(image: str) -> ImageFacts:
    _daemon_features()
    inspect = ("image", "inspect", "--format=[{{json .Id}}, {{json .Config.Env}}]", "--", image)
    try:
        found = _docker(*inspect)
    except InputError:
        _docker("pull", "--quiet", "--", image, fix=f"build the image {image}, or choose another with --image")
        found = _docker(*inspect)
    image_id, variables = msgspec.json.decode(found.splitlines()[-1], type=tuple[str, list[str] | None])
    return ImageFacts(image_id, dict(item.partition("=")[::2] for item in variables or ()).get("PATH", _USUAL_PATH))


def copy_from_image(image: str, folder: Path, target: Path) -> None:
    label = f"{LABEL}={secrets.token_hex(8)}"
    sweeper = Sweeper(f"label={label}")
    try:
        container = _docker("create", f"--label={label}", "--network=none", "--", image, "true").split()[-1]
        _docker("cp", f"{container}:{folder}", str(target), fix=f"use an image with the repository in {folder}")
    finally:
        sweeper.close()


@cache
def _daemon_features() -> str:
    """`docker info` alone would not do, since it can exit 0 with no daemon."""
    _docker("version", "--format={{.Server.Version}}", fix="install and start Docker, or use --sandbox bubblewrap")
    return _docker("info", "--format={{json .SecurityOptions}}")


def user_options(features: str) -> list[str]:
    """What lets a container write to the user's folders, and leave there only files that the user owns."""
    unlabelled = ["--security-opt=label=disable"] * ("name=selinux" in features)
    if "name=rootless" in features:  # The container's root is the user already.
        return unlabelled
    unmapped = ["--userns=host"] * ("name=userns" in features)
    # The image has no account with this id, and Python's getpass takes a name from USER before it looks for one.
    return [f"--user={os.getuid()}:{os.getgid()}", "--env=USER=agent", *unmapped, *unlabelled]


def _mount(mount: Mount) -> str:
    fields = ["type=bind", f"source={mount.source}", f"target={mount.target}", *["readonly"] * (not mount.writable)]
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(fields)
    return f"--mount={line.getvalue()}"


def _docker(*args: str, fix: str = "mend that and retry") -> str:
    done = run_process(["docker", *args], cwd=Path("/"), timeout=_PULL_SECONDS)
    if done.exit_code != 0:
        raise InputError(f"`docker {args[0]}` failed ({' '.join(done.output.split())[:300]}); {fix}.")
    return done.output
