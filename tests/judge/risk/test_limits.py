"""Where the risk floor and the search for credentials draw their lines."""

import pytest

from doneness.judge.risk.assessment import CONTEXT_LINES, LONGEST_LINE, MOST_REASONS, assess_risk
from doneness.judge.risk.credentials import MOST_PER_FILE, leaked_credentials
from doneness.model.files import FileChange
from doneness.model.pack import Pack
from doneness.model.reading import Reading, Region
from doneness.model.settings import Policy
from tests.made_up_secrets import TOKENS, scrambled

TOKEN, MIXED = TOKENS[1], "a7Kq2Zx9Bm4Tw8Rd"


def leaks(text, path="app.py", illustrative=()):
    return leaked_credentials([FileChange(path, None, text.encode())], illustrative)


def pem(body):
    return f"-----BEGIN PRIVATE {'KEY'}-----\n{body}\n-----END PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("real", "not_real"),
    [
        (f'password = "{MIXED}"', f'password = "{MIXED[:15]}"'),
        (f'password = "{MIXED}"', 'password = "correct-horse-battery-9"'),
        ('password = "a7K2q9Z4a7K2q9Z4"', 'password = "a7K2q9Za7K2q9Za7"'),
        (f'token = "{MIXED}"', f'x = 1; next_page_token = "{MIXED}"'),
        (f'token = "{MIXED}"', f'token = "pk_{MIXED}"'),
        (f'page = 1{" " * 30}; token = "{MIXED}"', f'{" " * 30}csrf_token = "{MIXED}"'),
        (f"postgres://app:{MIXED[:8]}@db.shop.internal/a", f"postgres://app:{MIXED[:7]}@db.shop.internal/a"),
        (f"ghp_{('q7Zk2Bx9' * 5)[:36]}".replace("Bx", "hg"), f"ghp_{('q7Zk2ghp' * 5)[:36]}"),
        (f"fake = 1\nx = '{TOKEN}'", f"x = 1\nfake = '{TOKEN}'"),
        (f"x = '{TOKEN}'\nfake = 1", f"x = '{TOKEN}'  # fake\n"),
        (f"fake = 1{' ' * 300}x = '{TOKEN}'", f"{' ' * 300}fake = '{TOKEN}'"),
        (f"fake = 1\nx = '{TOKEN}'", f"fake = '{TOKEN}'"),
        (f"{' ' * 300}fake = 1\nx = '{TOKEN}'", f"{' ' * 300}x = '{TOKEN}'  # fake"),
        (pem(("QwErTyUiOpAsDfGhJkLzXcVbN" * 3)[:60]), pem(("QwErTyUiOpAsDfGhJkLzXcVb" * 3)[:60])),
        (pem(scrambled(64)), pem(scrambled(59))),
    ],
)
def test_a_credential_is_told_from_its_nearest_harmless_neighbour(real, not_real):
    assert (len(leaks(real)), len(leaks(not_real))) == (1, 0)


def test_leaks_are_counted_placed_and_fingerprinted():
    found = leaks("\n" + "\n".join(TOKENS))
    assert [each.line for each in found] == list(range(2, MOST_PER_FILE + 2))
    assert len(found[0].message.rpartition(" ")[2]) == 4
    places = [("redact.py", ()), ("tests/a.py", ["tests/a.py"]), ("tests/redact.py", ["tests/redact.py"])]
    assert [len(leaks(TOKEN, *place)) for place in places] == [1, 1, 0]


def risk(changes, *regions, policy=None, packs=()):
    return assess_risk(changes, Reading(regions), policy or Policy(), packs)


def region(role, line=1, nature="behaviour", path="auth.py"):
    return Region(path, line, line, role, nature)


def test_only_a_region_that_acts_carries_risk():
    login = [FileChange("auth.py", b"", b"x = 1\n")]
    cases = [["test"], ["test", "code"], ["code"]]
    assert [risk(login, *map(region, roles))[0].level for roles in cases] == ["low", "high", "high"]
    assert risk(login, region("code", nature="comments"))[0].level == "low"
    secret = [FileChange("a.py", None, f'password = "{MIXED}"'.encode())]
    reasons = [risk(secret, *(region(role, path="a.py") for role in roles))[0].reasons for roles in cases]
    assert ["secrets: a.py" in each for each in reasons] == [False, True, True]


def test_a_hazard_counts_on_a_line_of_code_and_not_on_a_tests():
    hazard = "get(url, verify=False)"
    source = [FileChange("a.py", b"", f"x = 1\nx = 2\n{hazard}\nx = 4\n".encode())]
    lines = {"test": risk(source, region("code", 2, path="a.py"), region("test", 3, path="a.py"))}
    lines["code"] = risk(
        source, region("test", 2, path="a.py"), region("code", 3, path="a.py"), region("test", 4, path="a.py")
    )
    assert [found[0].level for found in lines.values()] == ["standard", "high"]
    long = [[FileChange("a.py", b"", hazard.rjust(size, "x").encode())] for size in (LONGEST_LINE, LONGEST_LINE + 1)]
    assert [risk(each)[0].level for each in long] == ["high", "standard"]


@pytest.mark.parametrize(("distance", "level"), [(CONTEXT_LINES, "high"), (CONTEXT_LINES + 1, "standard")])
def test_a_change_is_read_with_the_lines_around_it(distance, level):
    old = b"a = 1\n" + b"\n" * (distance - 1) + b"[policy]\n"
    assert risk([FileChange("doneness.toml", old, old.replace(b"1", b"2"))])[0].level == level


def test_reasons_are_cut_and_the_review_is_asked_at_the_first_path():
    changes = [FileChange(f"docs/{n:02}.md", b"", b"x") for n in range(MOST_REASONS + 1)]
    policy = Policy(review_high_risk=True, high_risk_paths=("*.md",))
    (full, [asked]), (over, _) = risk(changes[:-1], policy=policy), risk(changes, policy=policy)
    assert (len(full.reasons), over.reasons[-1], asked.path) == (MOST_REASONS, "and 1 more", "docs/00.md")
    assert risk(changes[:1], packs=[Pack("p", extra_high_trust_paths=("docs/0",))])[0].level == "high"
