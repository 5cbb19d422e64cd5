"""An agent's commands as recorded runs."""

from doneness.model.recorded import RecordedRun, RunsFile, output_digest
from doneness.model.trace import Command, Edit, Trace
from doneness.traces.runs import written


def runs_in(trace: Trace) -> RunsFile:
    """The marker is the last edit by a tool; what a shell command changed leaves no time."""
    runs = tuple(
        RecordedRun(
            label=command.id or command.text,
            command=command.text,
            working_directory=command.cwd or session.cwd,
            start_timestamp=written(command.time),
            end_timestamp=written(command.ended),
            exit_code=command.exit_code,
            stdout=command.output,
            output_digest=output_digest(command.output),
        )
        for session in trace.sessions
        for command in session.events
        if isinstance(command, Command) and command.text and not command.refused
    )
    last_edit = max((edit.time for edit in trace.all(Edit) if edit.time), default=None)
    return RunsFile(written(last_edit), runs, bad_lines=trace.skipped_lines)
