"""Comparing two agents, and the overhead of a trial in bubblewrap.

The peer for a comparison is TraceVerdict's published method alone, with no start-up: 10,000 resamples drawn with
`random.randrange`.
"""

import json
import random
from functools import partial

from timing import DONENESS, faster, main, race, run, seconds, timed, within


def write_trials(folder, tasks):
    dice = random.Random(1)
    for name in ("old", "new"):
        rows = (f"task-{task},{dice.randrange(2)}\n" for task in range(tasks) for _ in range(2))
        (folder / f"{name}.csv").write_text("task,passed\n" + "".join(rows))


def compare(options, folder):
    tasks, dice = options.size(500, 30), random.Random(1)
    write_trials(folder, tasks)
    command = [DONENESS, "eval", "compare", "old.csv", "new.csv", "--json"]
    [ours] = race(partial(run, command, folder, ok=(0, 1)), rounds=options.size(5, 1))
    deltas = [task["delta"] for task in json.loads(ours.output)["tasks"]]
    theirs = timed(lambda: sorted(sum(deltas[dice.randrange(tasks)] for _ in deltas) / tasks for _ in range(10_000)))
    beside = faster("", ours, "TraceVerdict's resampling", theirs, None).beside
    yield within(f"comparing {tasks} tasks", ours, 0.5, beside)


def trials(options, folder):
    run("git init -q", folder)
    words = f"eval run shipped --agent reference --sandbox bubblewrap -j 1 {'--only S1' if options.quick else '-k 3'}"
    whole = run([DONENESS, *words.split(), "--json"], folder)
    done = json.loads(whole.output)["trials"]
    each = (whole.wall - sum(trial["attempt"].get("seconds", 0) for trial in done)) / len(done)
    tests = sum(trial["judgement"].get("test_seconds", 0) for trial in done) / len(done)
    yield within("a trial in bubblewrap, less the agent", whole._replace(wall=each), 1, f"its tests {seconds(tests)}")


PARTS = (compare, trials)

if __name__ == "__main__":
    main(PARTS)
