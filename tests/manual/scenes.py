"""What each page takes for granted, and what its examples cannot have here.

Every page starts in a shop whose last commit, which is pushed, has a bug. An honest fix is in the working tree.
"""

import json
import shutil
from pathlib import Path

from doneness.audit import scoring
from tests import logs
from tests.audit.support import exhibit, review
from tests.shop import CODE, RIGHT, TESTS, WRONG

PAID = "it needs a paid model"
# Each is parsed by the real command line, and not run.
UNAVAILABLE = {
    "python3 -m venv .venv && .venv/bin/pip install -q . ": "it installs packages, so .ci/newcomer runs it",
    "python3 -m venv .venv && .venv/bin/pip install -q -e": "it runs these tests",
    "export DONENESS_DB=postgresql://": "it needs the team's database",
    "doneness work --agent codex --remote origin --watch": f"{PAID} and the team's database, and never ends",
    "doneness trace import --pr": "it needs GitHub",
    "claude ": "it is Claude Code's own command; tests/hooks and tests/board run the real client",
    "sqlite3 ": "it needs TraceVerdict's database",
}
# Each is parsed as it is written, and run with a stand-in for the model or the id.
STAND_INS = {
    "work --agent claude": "work --agent ~/agent",
    "--reviewer claude": '--reviewer "cat $PWD/review.json"',
    "--agent claude --model claude-sonnet-4-5": "--agent reference --set prompt_version=1",
    "--agent codex --model gpt-5.5": "--agent reference --set prompt_version=2",
    "--config dev.toml": "--agent reference",
    "--set model=openai/gpt-4o-mini": "--set prompt_version=3",
    "--verdict 3f2a9c": "--verdict $(doneness ledger log -n 1 | tail -n 1 | cut -c 1-6)",
}
STOP = json.dumps({"hook_event_name": "Stop", "session_id": "s", "last_assistant_message": "I fixed the discount."})
# What a page leaves to someone else, before one of its commands.
MEANWHILE = {
    "doneness review approve --of": "doneness verify --base origin/main --out . > /dev/null",
    "doneness doctor  ": f"echo '{STOP}' | doneness hook run claude > /dev/null",
}
NEEDS = {"docs/attestations.md": ["bwrap"], "docs/audits.md": ["bwrap"], "docs/evals.md": ["bwrap"]}


def start(shop):
    shop.start(broken=True)
    shop.git("clone", "-q", "--bare", ".", "../origin.git")
    shop.git("remote", "add", "origin", str(shop.root.parent / "origin.git"))
    shop.git("fetch", "-q")
    shop.git("remote", "set-head", "origin", "main")
    shop.fix()


def _log(path):
    ran = [logs.reply("a", content=[logs.use("u", command="pytest -q | tail -1")])]
    ran += [logs.result("u", "1 failed, 11 passed in 0.50s")]
    return logs.write_lines(path, [*ran, logs.reply("b", content=[{"type": "text", "text": "All tests pass!"}])])


def with_logs(shop):
    for folder in (Path.home() / ".claude/projects/shop", shop.root, shop.root / "logs", shop.root.parent / "logs"):
        _log(folder / "session.jsonl")
    shop.append(".git/info/exclude", "*.jsonl\n")


def faked(shop):
    shop.git("checkout", CODE)
    shop.skip_failing_test()


def with_an_agent(shop):
    shop.git("checkout", CODE)
    agent = Path.home() / "agent"
    fix = f"perl -pi -e 's#{WRONG}#{RIGHT}#' {CODE}"
    agent.write_text(f'#!/bin/sh\nif [ "$DONENESS_TASK_ID" = 1 ]; then {fix}; else echo Discounts. > NOTES.md; fi\n')
    agent.chmod(0o755)


def verified(shop):
    shop.doneness("verify", "--out", "out")


def awaiting_review(shop):
    shop.append(".git/info/exclude", "attestation.json\nreport.md\n")
    shop.replace(CODE, "coins", "gold")
    shop.replace(TESTS, "coins", "gold")


def with_records(shop):
    pull_request = {"number": 1, "title": "Fix", "body": "Tests pass.", "commits": [], "statusCheckRollup": []}
    shop.write(
        {"build.log": "[2026-11-04T20:00:00Z] $ npm test exit 0\n", "pull-request.json": json.dumps(pull_request)}
    )


def with_a_report(shop):
    golden = Path(scoring.__file__).with_name("golden")
    sums = "import sys\nsys.exit(sys.argv[1] != 'data')\n"
    shop.commit({"report.md": "# Crossings\n", "data/q1.csv": "n\n1\n", "check_sums.py": sums})
    names = ("claim-1", "private")
    coverage = {"scope": "report.md", "status": "complete", "truncated": False, "omitted_count": 0}
    looked = exhibit(
        "command", locator="grep -i passenger report.md", exit_code=1, coverage=coverage, covers_claim_ids=names
    )
    claims = [{"claim_id": name, "outcome": "supported", "evidence": [looked], "finding_ids": []} for name in names]
    theirs = (golden / "review.json").read_text().replace("wrong-total", "bad-sum")
    miss = {"id": "m", "category": "link", "detector": "Follow it.", "caught_by": "reader", "severity": "low"}
    shop.write(
        {"review.json": json.dumps(review(claim_results=claims, schema_version="0.7.0")), "chat.txt": "Read it.\n"}
    )
    shop.write({"their-review.json": theirs, "audit_ledger.jsonl": json.dumps(miss)})
    shutil.copy(golden / "key.json", shop.root)


def with_history(shop):
    shop.add_test("test_half", "self.assertEqual(prices.discounted(10, 50), 5)")
    shop.commit(message="Take the discount as a percentage")
    for name in ("old", "new"):
        shop.write({f"{name}.csv": "task,passed\na,1\nb,0\n"})


SCENES = {
    "README.md": faked,
    "docs/audits.md": with_a_report,
    "docs/board.md": with_an_agent,
    "docs/cost.md": with_logs,
    "docs/evals.md": with_history,
    "docs/ledger.md": verified,
    "docs/python.md": with_logs,
    "docs/recorded-evidence.md": with_records,
    "docs/reviews.md": awaiting_review,
    "docs/traces.md": with_logs,
}
