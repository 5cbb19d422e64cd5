"""Confine a command with bubblewrap: little is writable, and the network holds only the declared services."""

import ipaddress
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from msgspec import Struct

from doneness.errors import InputError
from doneness.files.scratch import scratch_folder
from doneness.runners import relay
from doneness.runners.services import address_of, connect

ISOLATION = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
SYSTEM = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
# A read-only mount does not stop connections to the sockets in it, and these folders are where sockets live.
PRIVATE = ("/tmp", "/var/tmp", "/run")
CACHES = (".cache", ".cargo", ".npm", ".m2", ".gradle", "go/pkg")
CACHE_VARIABLES = ("XDG_CACHE_HOME", "GOCACHE", "GOMODCACHE", "CARGO_HOME", "UV_CACHE_DIR", "npm_config_cache")
CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials", ".pgpass", ".my.cnf"),
    *(".npmrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".m2/settings-security.xml"),
    *(".config/gh", ".config/gcloud", ".config/glab-cli", ".config/git/credentials", ".cache/huggingface/token"),
    *(".password-store", ".local/share/keyrings", ".vault-token", ".terraform.d"),
    *(".claude", ".claude.json", ".codex", ".gemini"),
)
FIRST_UNPRIVILEGED_PORT = 1024


class Sandbox(Struct, frozen=True):
    services: tuple[str, ...] = ()
    hide: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    """Paths that must stay visible even if they lie in a folder that is private, such as /tmp."""


def require_sandbox() -> None:
    if not shutil.which("bwrap"):
        fix = "install the package bubblewrap" if sys.platform == "linux" else "it needs Linux, so use a container"
        raise InputError(f"--sandbox needs the program bwrap; {fix}, or run without --sandbox.")
    if complaint := _complaint():
        raise InputError(
            f"The sandbox cannot start ({complaint}); allow unprivileged user namespaces (on Ubuntu: "
            "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`), or run without --sandbox."
        )


@contextmanager
def sandboxed(sandbox: Sandbox, argv: Sequence[str], *, cwd: Path, env: Mapping[str, str]) -> Iterator[list[str]]:
    """The argv that runs `argv` confined, with `env` as its environment. Services are relayed during the block."""
    require_sandbox()
    with ExitStack() as stack:
        mounts = _mounts(sandbox, cwd, env)
        if sandbox.services:
            service_mounts, relay_argv = _open_services(sandbox.services, stack)
            mounts, argv = mounts + service_mounts, [*relay_argv, *argv]
        settings = ["--setenv", "TMPDIR", "/tmp", "--chdir", str(cwd)]
        yield [shutil.which("bwrap") or "bwrap", *ISOLATION, *SYSTEM, *mounts, *settings, "--", *argv]


@cache
def _complaint(*options: str) -> str:
    argv = ["bwrap", *ISOLATION, *SYSTEM, *options, "--", "/bin/sh", "-c", ""]
    done = subprocess.run(argv, capture_output=True, text=True, errors="replace", check=False)
    return (done.stderr.strip().partition("\n")[0] or f"exit code {done.returncode}") if done.returncode else ""


def _mounts(sandbox: Sandbox, cwd: Path, env: Mapping[str, str]) -> list[str]:
    home = Path(env.get("HOME") or Path.home())
    private = _existing([Path(folder) for folder in PRIVATE])
    programs = [Path(folder) for folder in env.get("PATH", "").split(os.pathsep) if folder.startswith("/")]
    needed = [*sandbox.readable, cwd, home, Path(sys.prefix), Path(sys.base_prefix), Path(relay.__file__).parent]
    needed += [folder.parent if folder.name in ("bin", ".bin") else folder for folder in programs]
    caches = [home / name for name in CACHES] + [Path(env[name]) for name in CACHE_VARIABLES if env.get(name)]
    layers = {path: ["--ro-bind", str(path), str(path)] for path in _existing(needed) if _below(path, private)}
    layers |= {path: ["--tmpfs", str(path)] for path in private}
    layers |= {path: _scratch_layer(path) for path in _outermost(_existing(caches))}
    writable = _existing(sandbox.writable)
    layers = {path: layer for path, layer in layers.items() if not _below(path, writable)}
    layers |= {path: ["--bind", str(path), str(path)] for path in writable}
    hidden = _existing([*sandbox.hide, *(home / name for name in CREDENTIALS)])
    layers = {path: layer for path, layer in layers.items() if path in writable or not _below(path, hidden)}
    layers |= {p: ["--tmpfs", str(p)] if p.is_dir() else ["--dev-bind", "/dev/null", str(p)] for p in hidden}
    # Sorted, so that a deeper path is mounted over the folder that holds it.
    mounts = [word for path in sorted(layers) for word in layers[path]]
    return mounts + _missing_caches(home, env)


def _missing_caches(home: Path, env: Mapping[str, str]) -> list[str]:
    """Go cannot run without a build cache, and cannot create one in a read-only home."""
    folder = Path(env.get("GOCACHE") or env.get("XDG_CACHE_HOME") or home / ".cache")
    return (
        [] if folder.exists() else ["--setenv", "GOCACHE", "/tmp/go-build", "--setenv", "XDG_CACHE_HOME", "/tmp/cache"]
    )


def _scratch_layer(folder: Path) -> list[str]:
    """Writes to a cache are thrown away. Without overlays (before bubblewrap 0.11), downloads stay read-only."""
    overlay = ["--overlay-src", str(folder), "--tmp-overlay", str(folder)]
    if not _complaint(*overlay):
        return overlay
    rebuilt = "cache" in folder.name or folder.name == "go-build"
    return ["--tmpfs", str(folder)] if rebuilt else ["--ro-bind", str(folder), str(folder)]


def _existing(paths: Sequence[Path]) -> list[Path]:
    return list(dict.fromkeys(path.resolve() for path in paths if os.path.exists(path)))  # noqa: PTH110


def _below(path: Path, folders: Sequence[Path]) -> bool:
    return any(folder in path.parents for folder in folders)


def _outermost(paths: Sequence[Path]) -> list[Path]:
    return [path for path in paths if not _below(path, paths)]


def _open_services(services: Sequence[str], stack: ExitStack) -> tuple[list[str], list[str]]:
    """Mounts, and the argv that listens inside the sandbox for each service on the network."""
    folder = stack.enter_context(scratch_folder(Path("/tmp")))
    mounts = ["--bind", str(folder), str(folder)]
    routes: list[tuple[str, str, str]] = []
    hosts = {"localhost": "127.0.0.1"}
    for number, service in enumerate(services):
        address = address_of(service)
        if isinstance(address, str):
            real = os.path.realpath(address)
            mounts += ["--ro-bind-try", real, real]
            continue
        route = (_address_inside(service, *address, hosts), str(address[1]))
        if route not in [known[:2] for known in routes]:
            routes.append((*route, _listen_outside(folder / f"{number}.sock", service, stack)))
    (folder / "hosts").write_text("".join(f"{address} {name}\n" for name, address in hosts.items()))
    mounts += ["--ro-bind", str(folder / "hosts"), os.path.realpath("/etc/hosts")]
    return mounts, [sys.executable, "-I", "-S", relay.__file__, *(word for route in routes for word in route), "--"]


def _address_inside(service: str, host: str, port: int, hosts: dict[str, str]) -> str:
    """The sandbox has only a loopback interface, so a host's name is given an address on it."""
    if port < FIRST_UNPRIVILEGED_PORT:
        raise InputError(f"The sandbox cannot relay {service}; give the service a port from 1024 up.")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return hosts.setdefault(host, f"127.0.1.{len(hosts)}")
    if not address.is_loopback:
        raise InputError(f"The sandbox cannot relay {service}; name the service by its host name, here and in tests.")
    return host


def _listen_outside(path: Path, service: str, stack: ExitStack) -> str:
    listener = stack.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(str(path))
    listener.listen()
    relay.serve(listener, partial(connect, service))
    stack.callback(_shut_down, listener)
    return str(path)


def _shut_down(listener: socket.socket) -> None:
    with suppress(OSError):
        listener.shutdown(socket.SHUT_RDWR)
