"""Errors, split by who can mend them. Anything else that escapes is our own bug."""

import sys


class DonenessError(Exception):
    """One sentence that names the cause and the fix."""

    exit_code = 2


class InputError(DonenessError):
    """The usage, a file or the machine is not what the command needs."""


class MissingExtraError(InputError):
    def __init__(self, feature: str, extra: str) -> None:
        import shlex
        from importlib.util import find_spec

        # A bare `pip` may belong to another environment, where it would fetch whatever has this name.
        python, install = shlex.quote(sys.executable), f"pip install 'doneness[{extra}]'"
        command = f"{python} -m {install}" if find_spec("pip") else f"uv {install} --python {python}"
        super().__init__(f"{feature} needs further packages; run: {command}")


class RefusedError(DonenessError):
    """The request was understood, and the rules forbid it."""

    exit_code = 1
