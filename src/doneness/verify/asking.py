"""From what a user typed to a request that can be run."""

from msgspec.structs import replace

from doneness.errors import InputError
from doneness.verify.request import Request


def checked_request(request: Request) -> Request:
    """It has the tasks of its `task_file`. What is wrong is refused before anything runs."""
    if request.command is not None and not request.command.strip():
        raise InputError("--cmd is empty; give the test command, or leave the option out.")
    if request.out and request.out.exists() and not request.out.is_dir():
        raise InputError(f"--out {request.out} is a file; name a folder.")
    if not request.task_file:
        return request
    from doneness.config.tasks import load_tasks

    return replace(request, tasks=load_tasks(request.task_file))
