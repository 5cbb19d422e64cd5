"""What reads or keeps records: the ledger, costs, traces and audits."""

import json
import random
from pathlib import Path

from audit import write_audit
from ledger import ENTRIES_PER_RESULT
from ledger import fill as fill_ledger
from logs import session_rows, write_logs
from projects import create, edit, package, write

from scenes.stage import scene


@scene("verdicts in the ledger", 500)
def ledger(stage, size):
    create(stage.root, package())
    fill_ledger(stage.root / ".git" / "doneness", size * ENTRIES_PER_RESULT)
    edit(stage.root)
    stage.cli("verify", flat=True)
    latest = stage.cli("ledger log --json", flat=True)[0]["id"]
    for words in ("ledger show", "ledger graph", "review list"):
        stage.cli(words, flat=True)
    stage.cli("ledger replay {}", latest, flat=True)
    for words in ("stats", "check", "export", "graph --audit", "gc --older-than 0"):
        stage.cli(f"ledger {words}", ok=(0, 1) if "--audit" in words else (0,))
    with stage.http() as http:
        for listing in ("review", "provenance", "trends", "cost"):
            http(f"GET /api/{listing}", flat=False)


@scene("megabytes of agents' logs", 10)
def logs(stage, size):
    create(stage.root, package())
    write_logs(claude := Path.home() / ".claude", size)
    stage.cli("cost", note="cold")
    session = stage.cli("cost --by session --json")["groups"][0]["key"]
    with next(claude.rglob(f"{session}.jsonl")).open("a") as log:
        log.writelines(session_rows(random.Random(1), session, "", 5))
    stage.cli("cost", note="after one log grew")
    for words in ("--by pr", "--by person --seat 20", "--cap 1 --csv --html ../receipt.html", "export -o ../team.json"):
        stage.cli(f"cost {words}")
    stage.cli("cost accept {}", session)
    stage.cli("cost import ../team.json")
    stage.cli("cost", note="with that import")
    stage.python("cost_report(index=False)")


@scene("model calls in one session", 300)
def trace(stage, size):
    create(stage.root, package())
    rows = list(session_rows(random.Random(1), "s", "", size))
    closing = {"id": "last", "role": "assistant", "content": [{"type": "text", "text": "Done. All tests pass."}]}
    rows.append(json.dumps({"type": "assistant", "sessionId": "s", "message": closing}) + "\n")
    write(stage.folder, {"log.jsonl": "".join(rows)})
    for words in ("show", "show --all", "export --content", "import --out ../runs.json"):
        stage.cli(f"trace {words} ../log.jsonl")
    stage.hook("claude", "SessionStart", flat=True)
    edit(stage.root)
    claim = {"transcript_path": str(stage.folder / "log.jsonl"), "last_assistant_message": "Done. All tests pass."}
    stage.hook("claude", "Stop", "with a claim", **claim)
    stage.cli("verify --trace ../log.jsonl")
    stage.cli("verify --no-exec --runs ../runs.json --infer-checks", ok=(1, 3, 4))
    with stage.mcp() as mcp:
        mcp("cost", flat=False, note="of a trace", trace="".join(rows))
        checks = [{"id": f"c{n}", "check_type": "recorded_run", "required_command": f"make {n}"} for n in range(size)]
        runs = [{"command": f"make {number}", "exit_code": 0} for number in range(size)]
        mcp("judge_recorded_evidence", flat=False, note="as many checks as runs", checks=checks, runs=runs)


@scene("artifacts of 100 kB, and tens of misses", 40)
def audit(stage, size):
    _, answer = write_audit(stage.folder, size)
    stage.cli("audit prepare --task task.toml --dir ../first")
    stage.cli("audit finalize --dir ../first {} {} {} {}", *answer)
    stage.cli("audit run --task task.toml --dir ../second --reviewer {}", f"cat {answer[1]}")
    miss = {"category": "sum", "detector": "Add up.", "caught_by": "reviewer", "severity": "high"}
    write(stage.folder, {"misses.jsonl": "\n".join(json.dumps(miss | {"id": f"m{n}"}) for n in range(10 * size))})
    for words in ("add ../misses.jsonl", "list", "stats"):
        stage.cli(f"audit miss {words}")
