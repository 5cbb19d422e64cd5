"""Every way into the product, asked of the product itself, so that a new one is missed until it has a row."""

import asyncio
import inspect
from functools import cache

import click

import doneness

CLI, HOOK, PYTHON, HTTP, MCP = "command line", "hook", "Python", "HTTP", "MCP"
EXCUSED = {(CLI, "attest publish"): "it runs only in a GitHub workflow"}


@cache
def commands():
    from doneness.cli.cost import OTHERS
    from doneness.cli.main import doneness as top

    def below(command, *path):
        if not isinstance(command, click.Group) or command.invoke_without_command:
            yield " ".join(path)
        for name in command.list_commands(None) if isinstance(command, click.Group) else ():
            yield from below(command.get_command(None, name), *path, name)

    return {*below(top), *(f"cost {name}" for name in OTHERS)}


def command_in(words):
    """The longest start of the words that names one."""
    starts = (" ".join(words[:length]) for length in range(len(words), 0, -1))
    return next((start for start in starts if start in commands()), "")


def _hooks():
    from doneness.agents.hooking.table import CLIENTS, GIT

    return [GIT, *(f"{name} {event}" for name, client in CLIENTS.items() for event in client.moments)]


def _routes():
    from doneness.server import api, dashboard

    routes = (*api.routes.router.routes, *dashboard.router.routes)
    return [f"{method} {route.path}" for route in routes for method in route.methods]


def _tools():
    from doneness.server.mcp_tools import mcp_server

    return [tool.name for tool in asyncio.run(mcp_server(None, "benchmark").list_tools())]


def uncovered(covered):
    functions = [name for name in doneness.__all__ if inspect.isfunction(getattr(doneness, name))]
    faces = {CLI: commands(), HOOK: _hooks(), PYTHON: functions, HTTP: _routes(), MCP: _tools()}
    faces[CLI] = faces[CLI] - {"hook run"}  # its rows are the hooks'
    return sorted({(face, entry) for face, entries in faces.items() for entry in entries} - covered - EXCUSED.keys())
