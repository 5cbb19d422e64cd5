"""Credentials that a change adds. A finding here stops the work, so anything that may be made up is let through."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from doneness.judge.secrets import BARE_VALUE, PRIVATE_KEY, QUOTED_VALUE, URL_PASSWORD, Shape, find_secrets
from doneness.model.digest import digest
from doneness.model.files import FileChange
from doneness.model.result import Observation

MOST_PER_FILE = 5
_PLACEHOLDER = (
    r"(?i)example|sample|dummy|fake|placeholder|change.?me|replace|redacted|your[_-]|not.?a?.?real|insecure|xxxx|"
    r"(?<![a-z])test|[<>{}]|^[$%]|\.\.\.|(.)\1{5}"
)
_CALLED_FAKE = r"(?i)(?<![a-z])(?:fake|dummy|example(?!\.)|sample|mock|placeholder|invalid|revoked)"
_FIXTURE_PATH = r"(?i)(?:^|[/._-])(?:fixtures?|testdata|test.data|mocks?|cassettes|snapshots|snap)(?:[/._-]|$)"
_EXAMPLE_PATH = r"(?i)(?:^|[/._-])(?:examples?|samples?|demos?|template|dev|local|ci)(?:[/._-]|$)"
_TESTS_SECRET_HANDLING = r"(?i)redact|mask|scrub|sanitiz|leak|detect|scan"
_LOCAL_HOST = r"(?:localhost|127\.|0\.0\.0\.0|\[::1|[\w.-]*\b(?:example|invalid|test|local)\b|[\w-]+(?![\w.-]))"


def leaked_credentials(changes: Sequence[FileChange], illustrative: Collection[str]) -> list[Observation]:
    """`illustrative` are the paths of tests and docs, where only a provider's own token counts."""
    found = [
        (change.path, line, shape, secret)
        for change in changes
        if change.new and not re.search(_FIXTURE_PATH, change.path)
        for line, shape, secret in _credentials(change, change.path in illustrative)
    ]
    if not found:
        return []
    # One that only moved, within a file or between files, was leaked before this change.
    old = {_bare(match[1]) for change in changes for _, match in find_secrets(_text(change.old))}
    by_path: dict[str, list[Observation]] = {}
    for path, line, shape, secret in found:
        if secret not in old and len(by_path.setdefault(path, [])) < MOST_PER_FILE:
            # The fingerprint keeps a waiver of one credential from covering the next.
            message = (
                f"this change adds what looks like a real credential: {shape.name}, fingerprint {digest(secret)[:4]}"
            )
            by_path[path].append(Observation("leaked-credential", message, path, line))
    return [observation for observations in by_path.values() for observation in observations]


def _credentials(change: FileChange, illustrative: bool) -> Iterator[tuple[int, Shape, str]]:
    text = _text(change.new)
    if illustrative and re.search(_TESTS_SECRET_HANDLING, change.path):
        return
    issued_only = illustrative or bool(re.search(_EXAMPLE_PATH, change.path))
    real: dict[int, tuple[Shape, str]] = {}
    for shape, match in find_secrets(text):
        line_start = text.rfind("\n", max(0, match.start() - 200), match.start()) + 1 or max(0, match.start() - 200)
        beside = text[line_start : match.start(1)] + " " + text[match.end(1) : match.end(1) + 200].partition("\n")[0]
        if (shape.issued or not issued_only) and _looks_real(shape, match) and not re.search(_CALLED_FAKE, beside):
            real.setdefault(match.start(1), (shape, _bare(match[1])))
    line, position = 1, 0
    for start, (shape, secret) in sorted(real.items()):
        line, position = line + text.count("\n", position, start), start
        yield line, shape, secret


def _looks_real(shape: Shape, match: re.Match[str]) -> bool:
    secret = _bare(match[1])
    if shape is PRIVATE_KEY:
        return len(secret) >= 60 and len(set(secret)) > 24
    if re.search(_PLACEHOLDER, secret) or _counts_up(secret):
        return False
    if shape is URL_PASSWORD:
        host = match.string[match.end() : match.end() + 200]
        return len(secret) >= 8 and _is_scrambled(secret) and not re.match(_LOCAL_HOST, host)
    if shape in (QUOTED_VALUE, BARE_VALUE):
        name = match.string[max(0, match.start() - 24) : match.start(1)]
        public = re.search(r"(?i)page|next|cursor|csrf|public|publishable|hash", name) or re.match(
            r"pk_|sk_test_|0x|\w+://|/\w+/|eyJ", secret
        )
        return len(secret) >= 16 and _is_scrambled(secret) and not public
    return shape.issued and len(set(secret)) >= 10


def _is_scrambled(secret: str) -> bool:
    """Generated text switches between letters, capitals and digits far more often than names and phrases do."""
    kinds = [(letter.isdigit(), letter.isupper()) for letter in secret if letter.isalnum()]
    switches = sum(left != right for left, right in pairwise(kinds))
    return any(digit for digit, _ in kinds) and switches >= len(secret) * 0.35 and len(set(secret)) >= 8


def _counts_up(secret: str) -> bool:
    """Typed by hand, like abcdef or 123456."""
    steps = "".join("+" if ord(right) - ord(left) == 1 else " " for left, right in pairwise(secret.lower()))
    return "+++++" in steps


def _bare(secret: str) -> str:
    return "".join(secret.split())


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")
