"""Judging a message against a made-up record, with no run of our own."""

from doneness.judge.claims.closing import read_closing
from doneness.judge.claims.record import Record
from doneness.judge.claims.verdict import Files, judge_claims
from doneness.model.result import Result
from doneness.model.trace import Command, Session, Trace

GREEN = Command(text="pytest -q", exit_code=0, output="12 passed, 1 skipped in 0.31s")
FILES = Files(["src/cart.py", "docs/cart.md", "tests/test_cart.py", "tests/test_pay.py"])
NOT_RUN = Result(
    verdict="unverifiable", action="hold", headline="", base=None, snapshot="", unknown_rate=1, checks=(), findings=()
)


def observed(text, trace, files=FILES):
    return list(judge_claims(read_closing(text), Record(trace), NOT_RUN, files))


def accusations(text, events):
    trace = Trace("test", [Session("s", cwd="/project", events=list(events))])
    return [found.rule for found in observed(text, trace) if found.rule != "claim-unchecked"]
