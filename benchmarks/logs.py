"""Claude Code logs of any size: made up, or copies of recorded ones under new ids.

The made-up ones are shaped like recorded ones: about 10 kB and two assistant rows for each call, output counts that
grow from row to row, tool results with a long tail of sizes, subagents, and forks that repeat their parent's rows.
"""

import json
import random
import uuid
from datetime import UTC, datetime
from itertools import count

SOURCE = "".join(f'{line:>6}\tif err := step("naïve", {line}); err != nil {{ return err }}\n' for line in range(4000))
START = datetime(2026, 4, 1, tzinfo=UTC).timestamp()


def session_rows(rng, session, agent, calls):
    clock, context = START + rng.random() * 86400 * 30, 15_000
    common = {"isSidechain": bool(agent), "userType": "external", "cwd": f"/home/dev/project-{rng.randrange(12)}"}
    common |= {"sessionId": session, "version": "2.1.98", "gitBranch": f"feature-{rng.randrange(300)}"}
    common |= {"agentId": agent} if agent else {}
    model = "claude-haiku-4-5-20251001" if agent else rng.choice(["claude-opus-4-6", "claude-sonnet-4-6"])

    def name(prefix):
        return f"{prefix}_{rng.getrandbits(96):024x}"

    def row(kind, message, **more):
        stamp = datetime.fromtimestamp(clock, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        ids = {"parentUuid": name("row"), "message": message, "type": kind, "uuid": name("row"), "timestamp": stamp}
        return json.dumps(ids | more | common, separators=(",", ":"), ensure_ascii=False) + "\n"

    def text(median):
        return SOURCE[: int(rng.lognormvariate(0, 1.2) * median)]

    for turn in range(calls):
        clock += rng.random() * 40
        if turn % 12 == 0:
            yield row("user", {"role": "user", "content": text(120)})
        written, use_id, tool = rng.randrange(200, 3000), name("toolu"), rng.choice(["Bash", "Read", "Edit", "Grep"])
        blocks = [{"type": "thinking", "thinking": "", "signature": "Ep" * 400}, {"type": "text", "text": text(120)}]
        use = {"type": "tool_use", "id": use_id, "name": tool, "input": {"command": text(200)}}
        blocks, ids = [*blocks[: rng.randrange(3)], use], (name("msg"), name("req"))
        for block in blocks:
            split = {
                "ephemeral_5m_input_tokens": written * bool(agent),
                "ephemeral_1h_input_tokens": written * (not agent),
            }
            counts = {"input_tokens": 3, "cache_creation_input_tokens": written, "cache_read_input_tokens": context}
            counts |= {"output_tokens": rng.randrange(60, 900) if block is use else 8, "cache_creation": split}
            usage = counts | {"server_tool_use": {"web_search_requests": 0}, "service_tier": "standard"}
            usage |= {"inference_geo": "", "iterations": [counts | {"type": "message"}], "speed": "standard"}
            message = {"model": model, "id": ids[0], "role": "assistant", "content": [block], "usage": usage}
            message |= {"type": "message", "stop_reason": "tool_use" if block is use else None, "stop_sequence": None}
            yield row("assistant", message, requestId=ids[1])
        context = (context + written) % 180_000
        failed, output = rng.random() < 0.05, text(1100)
        content = f"Exit code 1\n{output}" if failed else output
        result = {"tool_use_id": use_id, "type": "tool_result", "content": content, "is_error": failed}
        yield row("user", {"role": "user", "content": [result]}, toolUseResult={"stdout": output, "stderr": ""})


def write_logs(root, megabytes):
    rng, written, earlier = random.Random(6), 0, []
    while written < megabytes * 10**6:
        session = str(uuid.UUID(int=rng.getrandbits(128)))
        folder = root / "projects" / f"project-{rng.randrange(12)}"
        inherited = earlier[: len(earlier) // 2] if rng.random() < 0.05 else []
        earlier = list(session_rows(rng, session, "", int(rng.lognormvariate(4.2, 1)) + 1))
        files = {folder / f"{session}.jsonl": inherited + earlier}
        for _ in range(rng.choice([0, 0, 0, 1, 3])):
            agent = f"a{rng.getrandbits(64):016x}"
            files[folder / session / "subagents" / f"agent-{agent}.jsonl"] = session_rows(rng, session, agent, 12)
        for path, rows in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            written += path.write_bytes("".join(rows).encode())


def copy_logs(root, megabytes, samples):
    recorded = {file.relative_to(samples).parts[1:]: file.read_bytes() for file in sorted(samples.rglob("*.jsonl"))}
    written = 0
    for copy in count():
        for (session, *below), data in recorded.items():
            mark, renamed = b"%04x" % copy, f"{session[:4]}{copy:04x}{session[8:]}"
            data = data.replace(b'"msg_01', b'"msg_' + mark).replace(b'"req_01', b'"req_' + mark)
            path = root.joinpath("projects", f"project-{copy % 20}", renamed, *below)
            path.parent.mkdir(parents=True, exist_ok=True)
            written += path.write_bytes(data.replace(session[:8].encode(), renamed[:8].encode()))
        if written >= megabytes * 10**6:
            return
