"""A stop with nothing changed, beside `git status`."""

import json
from functools import partial

from projects import assets, create, package
from timing import DONENESS, CommandError, beyond, main, race, run

EXPLANATION = "The discount is worked out in `shop/prices.py`. The tests for it are in `tests/`, and cover 3 cases.\n"
MESSAGES = {"a short answer": EXPLANATION, "a long answer": EXPLANATION * 40, '"Done."': "Done."}


def fire(client, root, name, **fields):
    event = {"hook_event_name": name, "session_id": client, "cwd": str(root), **fields}
    done = run([DONENESS, "hook", "run", client], root, stdin=json.dumps(event))
    if "could not" in done.output:  # a hook exits 0 whatever happens
        raise CommandError(done.output)
    return done


def stop(options, folder):
    megabytes, transcript = options.size(100, 1), folder / "transcript.jsonl"
    root = create(folder / "project", package() | assets(options.size(2000, 20)))
    line = json.dumps({"type": "user", "message": {"role": "user", "content": "word " * 200}}) + "\n"
    transcript.write_text(line * (megabytes * 10**6 // len(line)))
    hook = partial(fire, "claude", root, transcript_path=str(transcript))
    hook("SessionStart")
    for title, message in MESSAGES.items():
        stopping = partial(hook, "Stop", last_assistant_message=message)
        ours, status = race(stopping, partial(run, ["git", "status"], root), rounds=options.size(21, 1))
        what = f"a stop with nothing changed, a {megabytes} MB transcript and {title}"
        yield beyond(what, ours, "`git status`", status.wall, 0.1)


PARTS = (stop,)

if __name__ == "__main__":
    main(PARTS)
