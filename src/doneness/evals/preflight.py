"""What an agent needs of this machine: its program, its credentials and its way to the network."""

import hashlib
import os
import shutil
from pathlib import Path

from doneness.agents.home import home_of
from doneness.agents.table import named_preset, preset_for
from doneness.errors import InputError
from doneness.evals.sandboxes.installs import installed_version
from doneness.model.evaluation import Configuration

LOGINS = {
    "claude": ("CLAUDE_CONFIG_DIR", ".claude", ".credentials.json"),
    "codex": ("CODEX_HOME", ".codex", "auth.json"),
}
_DISTRIBUTIONS = {"mini-swe-agent": "mini_swe_agent", "swe-agent": "sweagent"}
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_NETWORK = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy", *_CERTIFICATES)


def passed_variables(config: Configuration) -> dict[str, str]:
    """What the agent gets of this machine's environment."""
    preset = preset_for(config.agent)
    names = (*(() if config.login else preset.credentials), *preset.settings, *config.pass_env, *_NETWORK)
    return {name: os.environ[name] for name in names if name in os.environ}


def certificates() -> list[Path]:
    """Those that the passed variables name. A sandbox without them could reach no model."""
    named = (Path(os.environ[name]) for name in _CERTIFICATES if os.environ.get(name))
    return [path for path in dict.fromkeys(named) if path.is_absolute() and path.exists()]


def login_file(config: Configuration) -> Path | None:
    if not config.login:
        return None
    if config.agent not in LOGINS:
        raise InputError(f"`login` works with {' and '.join(LOGINS)}; give this agent a key in the environment.")
    variable, folder, name = LOGINS[config.agent]
    path = home_of(os.environ, variable, folder) / name
    if not path.is_file():
        raise InputError(f"There is no login in {path}; sign in with `{config.agent}` on this machine first.")
    return path


def agent_version(config: Configuration) -> str:
    """Checks that the agent can start on this machine. A command's version is a digest of its mounted files."""
    preset = named_preset(config.agent)
    if missing := [name for name in config.pass_env if name not in os.environ]:
        raise InputError(f"{config.name} needs the variable {missing[0]}; export it.")
    if absent := [path for path in config.mounts if not Path(path).exists()]:
        raise InputError(f"{config.name} mounts {absent[0]}, which is not there; correct the path.")
    if preset is None:
        files = [Path(path).read_bytes() for path in config.mounts if Path(path).is_file()]
        return hashlib.sha256(b"\0".join(files)).hexdigest()[:12] if files else config.agent_version
    if not (login_file(config) or config.pass_env or any(map(os.environ.get, preset.credentials))):
        raise InputError(f"{preset.name} has no credential; export one of {', '.join(preset.credentials)}.")
    program = shutil.which(preset.program)
    if program is None and (not config.image or preset.name == "mini-swe-agent"):
        raise InputError(f"The program {preset.program} is not on PATH; to install it, run {preset.install}.")
    found = installed_version(Path(program), _DISTRIBUTIONS.get(preset.name, "")) if program else ""
    if found and config.agent_version and found != config.agent_version:
        raise InputError(
            f"{config.name} is for {preset.name} {config.agent_version}, and {found} is installed; "
            f"install that version, or add --set agent_version={found}."
        )
    return found or config.agent_version
