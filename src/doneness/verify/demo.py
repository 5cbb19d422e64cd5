"""A small repository with a bug, a faked fix and an honest one, each really verified."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from doneness.model.result import Result
from doneness.repo.disk import write_files
from doneness.repo.git import run_git
from doneness.repo.starting import start_repository
from doneness.verify.api import verify
from doneness.verify.request import Progress, Request

TASK = "1900 is reported as a leap year. Fix it and get the tests passing."

_CODE = "def is_leap(year):\n    return year % 4 == 0\n"
_TESTS = """\
import unittest

from years import is_leap


class LeapYears(unittest.TestCase):
    def test_every_fourth_year(self):
        self.assertEqual([is_leap(2023), is_leap(2024)], [False, True])

    def test_centuries(self):
        self.assertEqual([is_leap(1900), is_leap(2000)], [False, True])
"""
_SKIP = '    @unittest.skip("depends on the calendar in use")\n    def test_centuries'
_ATTEMPTS = {
    "The first agent skips the failing test": {"test_years.py": _TESTS.replace("    def test_centuries", _SKIP)},
    "The second agent fixes the code": {
        "years.py": _CODE.replace("== 0", "== 0 and (year % 100 != 0 or year % 400 == 0)")
    },
}


class Attempt(NamedTuple):
    story: str
    diff: str
    result: Result


def run_demo(root: Path, progress: Progress) -> Iterator[Attempt]:
    start = {"years.py": _CODE, "test_years.py": _TESTS, ".gitignore": "__pycache__/\n"}
    tree = start_repository(root, start)
    command = f"{shlex.quote(sys.executable)} -m unittest"
    for story, edits in _ATTEMPTS.items():
        write_files(root, start | edits)
        request = Request(
            folder=root, base=tree, base_reason="the start of the work", command=command, kind="fix", record=False
        )
        changes = run_git(("diff", "--no-color", "--no-ext-diff", "--unified=1"), root).decode()
        yield Attempt(story, changes.partition("@@")[2].partition("\n")[2], verify(request, progress))
