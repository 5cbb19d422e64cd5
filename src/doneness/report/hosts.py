"""What each host can enforce, on a terminal."""

from collections.abc import Sequence

from doneness.config.hosts import CAPABILITIES, Host
from doneness.report.tables import table
from doneness.report.wording import one_line

_CELLS = {True: "yes", False: "no", None: "unknown"}


def render(hosts: Sequence[Host]) -> str:
    rows = ([host.title, *(_CELLS[host.capabilities.get(name)] for name in CAPABILITIES)] for host in hosts)
    meanings = (f"{name}: {meaning}" for name, meaning in CAPABILITIES.items())
    notes = (one_line(f"{host.title}: {_note(host)}") for host in hosts)
    return "\n".join([table(["host", *CAPABILITIES], rows, fit=False), "", *meanings, "", *notes])


def _note(host: Host) -> str:
    return f"{host.note} As {host.declared_in} declares; not checked.".lstrip() if host.declared_in else host.note
