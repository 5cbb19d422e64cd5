"""`doneness audit`."""

import click

from doneness.cli.lazy import LazyGroup

_MODULES = {
    "prepare": "audit.review:prepare_command",
    "finalize": "audit.review:finalize_command",
    "run": "audit.review:run_command",
    "score": "audit.score:command",
    "miss": "audit.miss:command",
    "challenge": "audit.challenge:command",
    "selftest": "audit.challenge:selftest_command",
    "history": "audit.history:command",
}


@click.group("audit", cls=LazyGroup, targets=_MODULES)
def command() -> None:
    """Audit history, documents and the verifier itself."""
