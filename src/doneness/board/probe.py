"""Does an agent answer on this machine? It runs once, in an empty scratch folder."""

import os

from msgspec import Struct

from doneness.agents.preset import Assignment
from doneness.board.agent_runs import AgentRun
from doneness.board.board import Board
from doneness.board.prompts import variables_for
from doneness.board.registry import runnable_agent
from doneness.errors import DonenessError
from doneness.files.scratch import scratch_folder
from doneness.model.card import Card

PROBE_VARIABLE = "DONENESS_PROBE"
_PROMPT = "This only tests that you can be started. Change nothing, and finish at once with the word: ready\n"
_MOST_USD = 0.5


class Probe(Struct, frozen=True):
    ok: bool
    detail: str
    fix: str = ""


def probe_agent(board: Board, name_or_command: str, timeout: float = 120.0) -> Probe:
    try:
        agent, preset = runnable_agent(board, name_or_command, has_head=False)
    except DonenessError as error:
        cause, _, fix = str(error).partition("; ")
        return Probe(False, cause, fix)
    card = Card(id="0", title="Answer a probe", acceptance="It answers.")
    with scratch_folder() as scratch:
        folder = scratch / "empty"
        folder.mkdir()
        job = Assignment(prompt=_PROMPT, folder=folder, scratch=scratch, model=agent.model, max_usd=_MOST_USD)
        run = AgentRun(
            preset, job, {**variables_for(card, "probe#1", 1), PROBE_VARIABLE: "1", "BEVIS_DOCTOR_PROBE": "1"}
        )
        attempt = run.run(agent.name, timeout)
        said = f": {words}" if (words := run.last_words()) else ""
    if attempt.stopped:
        return Probe(False, f"it was stopped at {attempt.stopped}{said}", f"let it exit at once if {PROBE_VARIABLE}=1")
    if attempt.exit_code == 0:
        return Probe(True, f"it ran and exited 0{'' if preset.credentials else said}")
    if preset.credentials and not any(map(os.environ.get, preset.credentials)):
        fix = f"log in by running `{preset.program}`, or export {' or '.join(preset.credentials[:2])}"
    else:
        fix = "mend its command or settings, then run: doneness work agent add NAME CMD"
    return Probe(False, f"it exited {attempt.exit_code}{said}", fix)
