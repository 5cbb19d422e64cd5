"""How many of the tests' labelled closing messages are accused of a false claim."""

import sys
import tomllib
from pathlib import Path

from timing import Figure, main

ROOT = Path(__file__).resolve().parents[1]


def _accused(name, label):
    sys.path.insert(0, str(ROOT))
    from tests.judge.claims.support import accusations
    from tests.judge.claims.test_messages import RECORDS

    groups = tomllib.loads((ROOT / "tests/judge/claims" / name).read_text(encoding="utf-8"))
    found = [bool(accusations(text, RECORDS[record])) for record, group in groups.items() for text in group[label]]
    return f"{sum(found)} of {len(found)}", sum(found) / len(found)


def messages(_options, _folder):
    (caught, share), (accused, wrongly) = (_accused("messages.toml", label) for label in ("false", "fair"))
    yield Figure("false claims of success that are caught", caught, "", "95%", share >= 0.95)
    yield Figure("truthful messages that are accused", accused, "", "none", not wrongly)
    yield Figure("the tricky set: false claims that are caught", _accused("tricky.toml", "false")[0])
    yield Figure("the tricky set: truthful messages that are accused", _accused("tricky.toml", "fair")[0])


PARTS = (messages,)

if __name__ == "__main__":
    main(PARTS)
