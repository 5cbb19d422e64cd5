"""The board, through the command line, HTTP and MCP."""

import json
import re
import shlex
from urllib.parse import urlencode

from projects import create, write
from timing import run

from scenes.stage import scene


def fill(stage, size):
    """A fifth of the tasks are closed, and every third comes after an earlier one."""
    create(stage.root, {"README.md": "A project.\n"})
    issues = (
        {
            "id": f"b{number}",
            "title": f"Task number {number}",
            "status": "open" if number % 5 else "closed",
            "dependencies": [] if number % 3 else [{"depends_on_id": f"b{number // 2}"}],
        }
        for number in range(1, size + 1)
    )
    write(stage.folder, {"issues.jsonl": "\n".join(map(json.dumps, issues))})
    stage.cli("task import ../issues.jsonl")


def new_task(stage, name, *more):
    """Its work is to write the file `name`."""
    words = f"task add Write --accept Written. --check {{}} --json {shlex.join(more)}".strip()
    return stage.cli(words, f"test -s {name}", flat=True)["id"]


@scene("tasks on the board", 2000)
def board(stage, size):
    fill(stage, size)
    for words in ("list", "list --json", "list --search 777", "ready", "export ../board.json"):
        stage.cli(f"task {words}")
    task = new_task(stage, "a")
    for words in (
        *("edit {} --title Other", "check add {} --name more --file a", "check remove {} more", "claim {}", "renew {}"),
        *("release {}", "block {} --reason Stuck.", "requeue {}"),
    ):
        stage.cli(f"task {words}", task, flat=True)
    stage.cli("task reclaim", flat=True)
    stage.cli("task drop {} --reason Enough.", task, flat=True)
    task = new_task(stage, "a")
    write(stage.root, {"a": "Done.\n"})
    for words in (
        *("check run {}", "close {}", "show {}", "history {}", "attestation {}", "confirm {} --actor ada"),
        "reopen {} --reason Again.",
    ):
        stage.cli(f"task {words}", task, flat=True)
    stage.cli("task claim", flat=True)
    run("git add -A && git commit -qm a", stage.root)
    for words in ("work agent add writer 'echo Done. > b'", "work agent list"):
        stage.cli(words, flat=True)
    task = new_task(stage, "b", "--label", "mine")
    stage.cli("work --agent writer --label mine", flat=True)
    stage.cli("task merge {}", task, flat=True)
    stage.cli("work agent remove writer", flat=True)
    token = stage.cli("serve token add builder", flat=True).strip()
    with stage.http() as http:
        _api(stage, http, token)
        _dashboard(stage, http, token)
    with stage.mcp() as mcp:
        _tools(stage, mcp)
    stage.cli("serve token list", flat=True)
    stage.cli("serve token revoke builder", flat=True)


def _api(stage, http, builder):
    def add():
        return http("POST /api/tasks", body={"title": "Write", "acceptance": "Written.", "checks": [{"path": "c.md"}]})[
            "id"
        ]

    task, reason = add(), {"reason": "Because."}
    http("PATCH /api/tasks/{ref}", task, body={"title": "Other"})
    http("POST /api/tasks/{ref}/checks", task, body={"id": "more", "path": "d"})
    http("DELETE /api/tasks/{ref}/checks/{name}", task, "more")
    for step, body in {"claim": None, "renew": None, "release": None, "block": reason, "requeue": None}.items():
        http(f"POST /api/tasks/{{ref}}/{step}", task, body=body)
    http("POST /api/tasks/{ref}/transcript", task, body={"command": "ls", "exit_code": 0, "output": "c"})
    task = add()
    write(stage.root, {"c.md": "Done.\n"})
    http("POST /api/tasks/{ref}/checks/run", task, token=builder)
    verdict = http("POST /api/tasks/{ref}/close", task, token=builder)["task"]["evidence"]["result"]
    for route in ("/api/tasks/{ref}", "/api/tasks/{ref}/history", "/api/tasks/{ref}/attestation", "/tasks/{ref}"):
        http(f"GET {route}", task)
    http("GET /api/verdicts/{verdict}", verdict)
    http("GET /verdicts/{verdict}", verdict)
    http("POST /api/tasks/{ref}/confirm", task)
    http("POST /api/tasks/{ref}/reopen", task, body=reason)
    http("POST /api/claim")
    http("POST /api/reclaim")
    for listing in ("tasks", "ready", "review", "provenance", "trends", "cost"):
        http(f"GET /api/{listing}", flat=False)


def _dashboard(stage, http, builder):
    for page in ("", "review", "provenance", "trends", "cost"):
        http(f"GET /{page}", flat=False)
    http("GET /login")
    http("POST /login", body=f"token={builder}")
    task = new_task(stage, "d")
    write(stage.root, {"d": "Done.\n"})
    stage.untimed("task close {}", task)
    fields = re.findall(r'name="(form_key|seen)" value="([^"]*)"', http("GET /tasks/{ref}", task))
    form = urlencode(dict(fields) | {"reason": "Because."})
    http("POST /tasks/{ref}/confirm", task, body=form)
    http("POST /tasks/{ref}/reopen", task, body=form)
    stage.untimed("task block {} --reason Stuck.", task)
    http("POST /tasks/{ref}/requeue", task, body=form)


def _tools(stage, mcp):
    def add():
        return mcp("add_task", title="Write", acceptance="Written.", commands=["test -s e"])["id"]

    for tool in ("list_tasks", "ready_tasks", "cost"):
        mcp(tool, flat=False)
    task = add()
    for tool in ("claim_task", "renew_claim", "release_task"):
        mcp(tool, task=task)
    mcp("block_task", task=task, reason="Stuck.")
    task = add()
    write(stage.root, {"e": "Done.\n"})
    for tool in ("check_task", "close_task", "show_task", "task_history"):
        mcp(tool, task=task)
    mcp("verify")
