"""`doneness trace`: summarise, export and import agent sessions."""

from pathlib import Path

import click
import msgspec

from doneness.cli import trace_import
from doneness.cli.options import all_option, out_option
from doneness.cli.output import answer, json_option, print_json, print_styled, say
from doneness.cli.values import FILE, PATH
from doneness.errors import InputError
from doneness.files.atomic import write_output
from doneness.model.words import count
from doneness.traces.read import read_trace

file_argument = click.argument("file", type=PATH)
related_option = click.option("--related", is_flag=True, help="Include its subagents' logs and its continuations.")


@click.group("trace")
def command() -> None:
    """Summarise, export and import agent sessions. The format is recognised from the content."""


@command.command()
@file_argument
@related_option
@all_option(help="Show every command and edit, and the whole closing message.")
@json_option
def show(file: Path, related: bool, everything: bool, as_json: bool) -> None:
    """Summarise one trace: its cost, commands, edits and closing message."""
    from doneness.meter.cost import price_events
    from doneness.report.masking import masked_trace
    from doneness.report.trace import overview, render

    trace = masked_trace(read_trace(file, related=related))
    shown = overview(trace, price_events(trace))
    if as_json:
        print_json(shown)
    else:
        print_styled(render(shown, everything=everything))


@command.command()
@file_argument
@related_option
@out_option(type=FILE)
@click.option("--content", is_flag=True, help="Include commands, their output, edited paths and the closing message.")
@json_option
def export(file: Path, related: bool, out: Path | None, content: bool, as_json: bool) -> None:
    """Write one trace as OpenTelemetry GenAI spans, in OTLP JSON."""
    from doneness.report.masking import masked_trace
    from doneness.traces.export import as_otlp

    trace = read_trace(file, related=related)
    document = as_otlp(masked_trace(trace) if content else trace, content=content)
    for note, number in trace.notes.items():
        say(f"{note}: {number:,}.", err=True)
    if out is None:
        print_json(document)
        return
    if out.exists() and out.samefile(file):
        raise InputError(f"{out} is the trace itself; give another file to write.")
    write_output(out, msgspec.json.encode(document) + b"\n")
    spans = len(document["resourceSpans"][0]["scopeSpans"][0]["spans"])
    answer(as_json, {"file": str(out), "spans": spans}, f"Wrote {count(spans, 'span')} to {out}.")


command.add_command(trace_import.command, "import")
