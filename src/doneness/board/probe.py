"""Does an agent answer on this machine? It runs once, in an empty scratch folder."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from doneness.agents.preset import Assignment
from doneness.board.agent_runs import AgentRun
from doneness.board.board import Board, has_board, open_board
from doneness.board.prompts import variables_for
from doneness.board.registry import registered_agents, runnable_agent
from doneness.errors import DonenessError
from doneness.files.scratch import scratch_folder
from doneness.model.card import Card
from doneness.model.diagnosis import Diagnosis, problem_from
from doneness.repo.repository import find_repository

PROBE_VARIABLE = "DONENESS_PROBE"
_PROMPT = "This only tests that you can be started. Change nothing, and finish at once with the word: ready\n"
_MOST_USD, _MOST_SECONDS = 0.5, 120.0


def examine_agents(folder: Path, asked: Sequence[str]) -> Iterator[Diagnosis]:
    """Only those asked for are started, since that costs money. The other registered ones are unproven."""
    try:
        repo = find_repository(folder)
        if not asked and not (repo and has_board(repo)):
            return
        with open_board(folder) as board:
            yield from (probe_agent(board, name) for name in asked)
            for name in (agent.name for agent in registered_agents(board) if agent.name not in asked):
                fix = f"Run `doneness doctor --agent {name}`."
                yield Diagnosis(f"agent {name}", "unproven", "It was not started.", fix)
    except DonenessError as error:
        if asked:
            yield problem_from("agents", error)


def probe_agent(board: Board, name_or_command: str) -> Diagnosis:
    title = f"agent {name_or_command[:30]}"
    try:
        agent, preset = runnable_agent(board, name_or_command, has_head=False)
    except DonenessError as error:
        cause, _, fix = str(error).partition("; ")
        return Diagnosis(title, "problem", cause, fix)
    card = Card(id="0", title="Answer a probe", acceptance="It answers.")
    with scratch_folder() as scratch:
        folder = scratch / "empty"
        folder.mkdir()
        job = Assignment(prompt=_PROMPT, folder=folder, scratch=scratch, model=agent.model, max_usd=_MOST_USD)
        run = AgentRun(
            preset, job, {**variables_for(card, "probe#1", 1), PROBE_VARIABLE: "1", "BEVIS_DOCTOR_PROBE": "1"}
        )
        attempt = run.run(agent.name, _MOST_SECONDS)
        said = f": {words}" if (words := run.last_words()) else ""
    if attempt.stopped:
        fix = f"let it exit at once if {PROBE_VARIABLE}=1"
        return Diagnosis(title, "problem", f"it was stopped at {attempt.stopped}{said}", fix)
    if attempt.exit_code == 0:
        return Diagnosis(title, "ok", f"it ran and exited 0{'' if preset.credentials else said}")
    if preset.credentials and not any(map(os.environ.get, preset.credentials)):
        fix = f"log in by running `{preset.program}`, or export {' or '.join(preset.credentials[:2])}"
    else:
        fix = "mend its command or settings, then run: doneness work agent add NAME CMD"
    return Diagnosis(title, "problem", f"it exited {attempt.exit_code}{said}", fix)
