import json
import sqlite3

from doneness.gate.graph import Graph
from doneness.report.graph import mermaid
from tests.shop import CODE, COMMAND, RIGHT, WRONG
from tests.support import doneness


def test_a_replay_matches_on_its_snapshot_and_names_what_diverges_today(shop):
    shop.start(broken=True).fix()
    recorded = shop.verify("--cmd", f"cd . && {COMMAND}", "--kind", "fix")
    shop.replace(CODE, RIGHT, WRONG)
    assert shop.json("ledger", "replay", recorded["id"])["match"]
    today = shop.doneness("ledger", "replay", recorded["id"][:6], "--today")
    assert today.returncode == 1
    assert "pass then, fail now\n  risk level: standard -> low\n  check tests: verified -> failed" in today.stdout


def test_a_command_given_in_a_folder_with_a_space_is_replayed_there(shop):
    shop.start(files={"my part/here": ""}).append("README.md", "More.\n")
    recorded = json.loads(doneness("verify", "--cmd", "test -e here", "--json", cwd=shop.root / "my part").stdout)
    assert shop.json("ledger", "replay", recorded["id"])["match"]


def test_the_graph_walks_from_a_task_and_the_audit_finds_unapproved_risk_and_lost_rows(keyed_shop, tmp_path):
    shop, task = keyed_shop, tmp_path / "T1.toml"
    task.write_text('checks = [{ path = "deploy/app.yml" }, "true"]')
    shop.verify("--no-exec")
    head = shop.commit({"deploy/app.yml": "replicas: 2\n"})
    verdict = shop.verify("--task", task, "--out", tmp_path / "out")["id"]
    audit = shop.doneness("ledger", "graph", "--audit")
    assert (audit.returncode, f"unapproved high risk: verdict {verdict}" in audit.stdout) == (1, True)
    shop.doneness("review", "approve", "--key", "reviewer")
    assert shop.doneness("ledger", "graph", "--audit").returncode == 0

    walked = shop.json("ledger", "graph", "T1")
    kinds = {"task", "verdict", "snapshot", "commit", "policy", "run", "approval", "attestation"}
    assert {node["kind"] for node in walked["nodes"]} == kinds
    assert [node["id"] for node in walked["nodes"] if node["kind"] == "verdict"] == [verdict]
    assert {"from": verdict, "to": f"commit:{head}", "type": "at"} in shop.json("ledger", "graph", "HEAD")["edges"]

    with sqlite3.connect(shop.root / ".git/doneness/ledger.db") as database:
        database.execute("DELETE FROM entries WHERE kind = 'task'")
    database.close()
    assert [edge["from"] for edge in shop.json("ledger", "graph", "--audit")["dangling"]] == [verdict]


def test_names_stay_text_in_mermaid():
    graph = Graph()
    graph.link(graph.add('task:a"] --> x\n<b>', "task", ""), "on|", "commit:gone")
    assert mermaid(graph).splitlines() == [
        "flowchart LR",
        '  n0["task a#34;#93; --#62; x #60;b#62;"]',
        '  n1["missing commit gone"]',
        '  n0 -->|"on#124;"| n1',
        "  style n1 stroke:#c00,stroke-width:3px",
    ]
