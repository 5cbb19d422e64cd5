"""What the optional parts need. Help works without it."""

from importlib.util import find_spec

from doneness.errors import MissingExtraError

_MODULES = {"evals": ("numpy", "yaml", "tomli_w"), "mcp": ("mcp",), "server": ("mcp", "fastapi", "uvicorn")}


def require_extra(feature: str, extra: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise MissingExtraError(feature, extra)
