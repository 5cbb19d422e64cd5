"""`doneness task`. Its commands load on use, since listing and claiming are timed."""

import click

from doneness.cli.lazy import LazyGroup

# Each section is a module of this package. A command NAME is its `NAME_command`.
SECTIONS = {
    ("Writing", "write"): {
        "add": "Add a task, with its acceptance bar and checks.",
        "edit": "Change a task. The old text is kept.",
        "check": "Add, remove or run a task's checks.",
    },
    ("Reading", "read"): {
        "list": "List and search tasks.",
        "ready": "List what can be claimed now, the most urgent first.",
        "show": "Show a task, with its evidence.",
        "history": "Show all that happened to a task.",
    },
    ("Holding", "hold"): {
        "claim": "Take a task, for as long as a lease.",
        "renew": "Extend your lease.",
        "release": "Give a task back.",
        "reclaim": "Free the tasks whose leases have run out.",
        "block": "Take a task out of the queue.",
        "requeue": "Put a blocked task back.",
        "reopen": "Send back a task that is closed or in review.",
        "drop": "Give a task up.",
    },
    ("Finishing", "finish"): {
        "close": "Verify the work, and close the task if it passes.",
        "confirm": "Vouch for someone else's close.",
        "attestation": "Print the attestation of a task's close.",
        "merge": "Merge tasks' branches, and verify the result again.",
    },
    ("Moving", "transfer"): {
        "import": "Read a bevis database, a beads export or our own.",
        "export": "Write every task with its history.",
    },
}
_TARGETS = {name: f"task.{module}:{name}_command" for (_, module), section in SECTIONS.items() for name in section}


@click.group("task", cls=LazyGroup, targets=_TARGETS, sections={title: names for (title, _), names in SECTIONS.items()})
def command() -> None:
    """A job board on which nothing closes without proof."""
