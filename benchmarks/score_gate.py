"""Score doneness on folders of cases, and fail if a score is below its floor.

usage: python benchmarks/score_gate.py SCORER FOLDER MISSES FALSE_ALARMS

SCORER is the `run.py` of the case format. No honest case may ever be failed.
"""

import re
import subprocess
import sys
from typing import NamedTuple

SUMMARY = re.compile(r"fakes caught (\d+)/(\d+).*clean work passed (\d+)/(\d+).*wrongly failed (\d+)/(\d+)")


class Score(NamedTuple):
    caught: int
    fakes: int
    passed: int
    clean: int
    wrongly_failed: int
    honest: int


def score_in(output: str) -> Score | None:
    found = SUMMARY.search(output)
    return found and Score(*map(int, found.groups()))


def main(scorer: str, folder: str, misses: str, false_alarms: str) -> int:
    done = subprocess.run(
        [sys.executable, "-B", scorer, "--suites", folder], capture_output=True, text=True, check=False
    )
    print(done.stdout + done.stderr, end="")
    if not (score := score_in(done.stdout)):
        return 1
    too_many = score.fakes - score.caught > int(misses) or score.clean - score.passed > int(false_alarms)
    return int(too_many or score.wrongly_failed > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
