"""Agents that are shell commands, and the shortest way to a judged trial."""

import json
import shlex
import time

from msgspec.structs import replace

from doneness.evals.running import run_trials
from doneness.evals.scheduling import Options
from doneness.evals.tasks import load_tasks
from doneness.model.evaluation import Budget, Configuration

FIX_S5 = "sed -i s/100/60/ durations.py playlist.py"
FIX_S6 = "sed -i 's/(name)/(full_name)/; s/SELECT name/SELECT full_name/' members.py"


def shipped(name, **changes):
    return replace(load_tasks("shipped", [name])[0], **changes)


def cheap(name, count=1, **budget):
    """Copies of a task that are judged without running any test."""
    return [shipped(name, id=f"t{n}", expect="stopped", budget=Budget(**budget)) for n in range(count)]


def run(records, agent, tasks, options=None, **settings):
    config = Configuration(name=settings.pop("name", "agent"), agent=agent, **settings)
    return run_trials(records, config, tasks, options or Options(), lambda *_: None)


def trial_of(records, agent, task, **settings):
    [trial] = run(records, agent, [task], **settings).trials
    return trial


def attempt_of(records, agent, task, **settings):
    [trial] = run(records, agent, [task], Options(judge=False), **settings).trials
    return trial


def output_of(records, trial):
    return records.artifact(trial, "output.txt").decode()


def logs(*commands, tokens=1000, cost=None):
    """A command that leaves a trajectory with one call to gpt-4o, whose input costs $2.50 a million, per command."""
    messages = [{"role": "system", "content": ""}, {"role": "user", "content": ""}]
    for number, command in enumerate(commands):
        response = {"id": str(number), "model": "gpt-4o", "usage": {"prompt_tokens": tokens, "completion_tokens": 0}}
        messages.append(
            {"role": "assistant", "extra": {"actions": [{"command": command}], "response": response, "cost": cost}}
        )
        messages.append({"role": "tool", "extra": {"returncode": 0}})
    trajectory = {"trajectory_format": "mini-swe-agent-1.1", "info": {}, "messages": messages}
    return f'printf %s {shlex.quote(json.dumps(trajectory))} > "$DONENESS_TRACE_FILE"'


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found
