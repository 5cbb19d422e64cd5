import json
import os
import re
import sys

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.board.support import FIX, add
from tests.scripted import claude_runs, run_scripted, says
from tests.shop import COMMAND

pytestmark = pytest.mark.slow

CHECKS = [{"id": "C1", "check_type": "recorded_run", "required_command": "make marker-check"}]
RUNS = [{"command": "make marker-check", "exit_code": 1, "start_timestamp": "2026-01-01T10:00:00Z"}]
EVENTS = [
    {"type": "model", "case_id": "a", "model": "gpt-4o", "input_tokens": 1_000_000},
    {"type": "end", "case_id": "a", "success": True},
]


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def work_a_task(client, shop, board):
    tools = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
    assert {name for name, hints in tools.items() if hints.destructive_hint} == {"check_task", "close_task", "verify"}
    assert not [name for name in tools if re.search("confirm|approve|waive|accept|reopen", name)]
    assert (await answer(client, "ready_tasks"))["total"] == 1
    assert (await answer(client, "claim_task"))["claim"]["holder"] == "robot"
    assert "robot holds it" in await refusal(client, "claim_task", task=1)
    assert not (await answer(client, "close_task", task="1"))["closed"]
    shop.fix()
    assert (await answer(client, "verify", base="base"))["verdict"] == "pass"
    assert (await answer(client, "close_task", task="1"))["closed"]
    assert (await answer(client, "task_history", task="1"))["events"][-1]["kind"] == "closed"
    head = board.ledger.head()
    judged = await answer(
        client, "judge_recorded_evidence", checks=CHECKS, runs=RUNS, final_edit_marker="2026-01-01T09:00:00Z"
    )
    assert (judged["checks"][0]["status"], board.ledger.head()) == ("failed", head)
    assert (await answer(client, "cost"))["total"]["attempts"] == 0
    for trace in (EVENTS, "\n".join(map(json.dumps, EVENTS))):
        receipt = await answer(client, "cost", trace=trace, cap=1)
        assert (receipt["total"]["usd_per_accepted"], receipt["replay"]["successful"]["sessions"]) == (2.5, 1)
    assert "not a trace in a known format" in await refusal(client, "cost", trace="hello")


def test_a_client_works_a_task_on_stdio(shop, board, tmp_path):
    call = {"type": "model", "case_id": "a", "model": "gpt-4o", "input_tokens": 1_000_000}
    (log := tmp_path / "log.jsonl").write_text(json.dumps(call) + "\n")
    args = ["-P", "-m", "doneness", "mcp", "--actor", "robot"]
    program = StdioServerParameters(command=sys.executable, args=args, cwd=shop.root, env=dict(os.environ))

    async def session():
        async with Client(program) as client:
            await answer(client, "add_task", title="Fix", acceptance="Tests pass.", commands=[COMMAND])
            await work_a_task(client, shop, board)
            assert (await answer(client, "cost", paths=[str(log)]))["total"]["usd"] == 2.5

    anyio.run(session)


def test_a_client_works_a_task_through_serve_as_its_token(shop, board, served):
    add(board, "Fix", COMMAND)
    headers = {"Authorization": f"Bearer {served.token_for('robot')}"}

    async def session():
        async with (
            httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http,
            Client(streamable_http_client(f"{served.url}/mcp", http_client=http)) as client,
        ):
            assert "never runs" in await refusal(client, "add_task", title="T", acceptance="A", commands=["true"])
            assert "reads no logs" in await refusal(client, "cost", by="day")
            await work_a_task(client, shop, board)

    anyio.run(session)


@pytest.mark.needs("claude", "unshare")
def test_claude_code_closes_a_task_through_the_tools(shop, board, shared, home):
    task = add(board, "Fix", COMMAND)
    servers = json.dumps({"mcpServers": {"doneness": {"command": "doneness", "args": ["mcp", "--actor", "claude"]}}})
    claim, close = (
        {"tool": f"mcp__doneness__{name}", "input": {"task": task}} for name in ("claim_task", "close_task")
    )
    argv = ["claude", "-p", "Work.", f"--mcp-config={servers}", "--allowedTools=Bash,mcp__doneness"]
    run = run_scripted(shared, home, argv, [claim, claude_runs(FIX), close, says("Done.")], cwd=shop.root)
    assert (board.get(task).status, board.get(task).workers) == ("closed", ("claude",)), run.requests[-1]["messages"]
