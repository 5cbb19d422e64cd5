"""The top-level command, and the one place where errors become messages."""

import re
import signal
import sys

import click

from doneness import __version__
from doneness.cli.lazy import LazyGroup
from doneness.cli.signals import INTERRUPTED, on_ending_signals
from doneness.errors import DonenessError

OUR_BUG = 70

# Each name is a module of this package that defines `command`, imported only when it is called.
SECTIONS = {
    "Every day": {
        "verify": "Say whether the work in this repository is really done.",
        "hook": "Verify whenever an agent stops, or before a push.",
        "cost": "Show what agent sessions cost, and what the money bought.",
    },
    "Setting up and understanding": {
        "init": "Write the detected choices to doneness.toml.",
        "demo": "Verify a faked fix and an honest one in a scratch repository.",
        "doctor": "Check git, the test command, the ledger and the hooks.",
        "explain": "Say what a rule means and how to satisfy it honestly.",
        "policy": "Show or check the policy in force.",
    },
    "The board": {
        "task": "Keep tasks that close only on proof.",
        "work": "Hand ready tasks to an agent, each in its own worktree.",
        "serve": "Serve the board's dashboard and API.",
        "mcp": "Give an agent the board and the verifier over MCP.",
    },
    "Records and audits": {
        "review": "Accept, approve, reject or waive what needs a person.",
        "attest": "Check, sign and supervise attestations.",
        "ledger": "Read and check the record of verdicts.",
        "trace": "Summarise, export and import agent sessions.",
        "audit": "Audit history, documents and the verifier itself.",
        "eval": "Tell whether a new model, prompt or agent is better or worse.",
    },
}
COMMANDS = [name for section in SECTIONS.values() for name in section]
_PACKAGES = ("verify", "task", "audit", "eval")
"""These have several modules, and the one named `command` defines it."""


class _Program(LazyGroup):
    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """It has 23 lines, so that `verify` is still in sight on a screen of 24."""
        formatter.write("Usage: doneness COMMAND [--help] [--json] ... | --version | --completion SHELL\n")
        for title, section in SECTIONS.items():
            formatter.write(f"{title}:\n")
            for name, summary in section.items():
                formatter.write(f"  {name:9}{summary}\n")


def _print_completion(ctx: click.Context, _: click.Parameter, shell: str | None) -> None:
    if shell and not ctx.resilient_parsing:
        from click.shell_completion import shell_complete

        ctx.exit(shell_complete(ctx.command, {}, "doneness", "_DONENESS_COMPLETE", f"{shell}_source"))


@click.group(
    cls=_Program,
    targets={name: f"{name}.command:command" if name in _PACKAGES else f"{name}:command" for name in COMMANDS},
    sections=SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="doneness %(version)s")
@click.option(
    "--completion",
    type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False),
    is_eager=True,
    expose_value=False,
    callback=_print_completion,
    help="Print the script that completes commands in this shell.",
)
def doneness() -> None:
    """Is this work really done?"""


def run() -> None:
    on_ending_signals(signal.default_int_handler)  # As on Ctrl-C, tear-downs run and scratch folders go.
    try:
        sys.exit(doneness(prog_name="doneness", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.UsageError as error:
        said = " ".join(error.format_message().split())
        page = f" See: {error.ctx.command_path} --help" if error.ctx else ""
        _stop(f"{said[0].lower()}{said[1:]}{'.' * (said[-1] not in '.?)')}{page}", error.exit_code)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except DonenessError as error:
        _stop(str(error), error.exit_code)
    except OSError as error:
        _stop(f"{error}; check the path, its permissions and the free space.", DonenessError.exit_code)
    except Exception as error:
        import traceback

        traceback.print_exc()
        _stop(f"this is a bug in doneness, not a verdict on the work: {error!r}", OUR_BUG)


def _stop(message: str, exit_code: int) -> None:
    from doneness.cli.output import print_json
    from doneness.report.wording import visible

    # It follows a colon. Any other first word may be a name.
    message = re.sub(r"^(The|There|This|An?|No|Nothing) ", lambda word: word[0].lower(), visible(message))
    click.echo(f"doneness: {message}", err=True)
    if "--json" in sys.argv:
        print_json({"error": message})
    sys.exit(exit_code)
