"""Seeded damage to samples, and the limit on how long reading one may take."""

import os
import random
import re
import signal
import traceback
from contextlib import contextmanager

from doneness.errors import DonenessError

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1"))
"""Multiplies the tries, for a longer hunt."""
HANG_SECONDS = 3

VALUES = [
    *(b"null", b"true", b"0", b"-1", b"1.5", b"1e400", b"1e300", b"NaN", b"nan", b"inf", b"9" * 30, b"9" * 5000),
    *(b'""', b'" "', b'"\\ud800"', b'"\\u0000"', b'"../x"', b'"["', b'"\\\\"', b'"!"', b'"a\\nb"', b'"[z-a]"'),
    *(b'"0001-01-01T00:00:00+23:59"', b'"9999-12-31T23:59:59-23:59"', b"1979-05-27", b'"%b"' % (b"x" * 5000)),
    *(b"[]", b"{}", b"[1]", b"[[]]", b"[{}]", b"[null]", b'[""]', b'{"a": 1}', b"{a = 1}"),
    *(b"[" * depth + b"]" * depth for depth in (400, 930, 20_000)),
    b'{"a":' * 900 + b"1" + b"}" * 900,
]
MARKS = [bytes([each]) for each in b"\0\xff\r\n\t\x1b\\\"'`[]{}()<>&;|#$%*,:= "]
MARKS += [each.encode() for each in "\ufeff\u2028\u00b2\u0130\u0663"]
_VALUE = re.compile(rb'"(?:[^"\\\n]|\\.)*"(?!\s*:)|-?\b\d[\d.]*|\b(?:true|false|null)\b|\[[^\[\]]*\]|\{[^{}]*\}')


def damaged(data, name, tries):
    chance = random.Random(name)
    for _ in range(tries * ROUNDS):
        copy = data
        for _ in range(chance.choice((1, 1, 1, 2, 4))):
            copy = _one_fault(copy, chance)
        yield copy


def _one_fault(data, chance):
    start = chance.randrange(len(data) + 1)
    end = min(len(data), start + chance.choice((1, 1, 3, 10, 60)))
    roll = chance.random()
    if roll < 0.55 and (value := _VALUE.search(data, start) or _VALUE.search(data)):
        return data[: value.start()] + chance.choice(VALUES) + data[value.end() :]
    if roll < 0.75:
        return data[:start] + chance.choice(MARKS) + data[chance.choice((start, end)) :]
    if roll < 0.85:
        return data[:start] + data[start:end] * chance.choice((2, 2, 30, 1500)) + data[end:]
    return data[:start] + (data[end:] if roll < 0.96 else b"")


class Hang(BaseException):
    pass


@contextmanager
def patience():
    """In processor time, which a busy machine does not stretch."""

    def give_up(*_):
        raise Hang

    earlier = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


def crashes(read, inputs):
    """One line for each place at which reading ends in anything but a result or a refusal."""
    found = {}
    for data in inputs:
        try:
            with patience():
                read(data)
        except DonenessError:
            pass
        except (Exception, Hang) as error:
            ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "/doneness/" in frame.filename]
            place = f"{ours[-1].filename.rpartition('/doneness/')[2]}:{ours[-1].lineno}" if ours else "the test"
            brief = re.sub(r"(.{1,12}?)\1{9,}", r"\1...", repr(data)[:20_000])
            found.setdefault((place, type(error)), f"{place}: {repr(error)[:100]} from {brief[:300]}")
    print(*(f"CRASH {line}" for line in found.values()), sep="\n")
    return list(found.values())
