"""The risk floor: how much harm a change could do, judged from the diff itself and never from what is declared."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from msgspec import Struct

from doneness.judge.risk.credentials import leaked_credentials
from doneness.judge.risk.signs import MANIFESTS, SIGNS, WORKFLOWS, Signs
from doneness.model.files import FileChange
from doneness.model.globs import matcher
from doneness.model.pack import Pack
from doneness.model.reading import Reading, Region
from doneness.model.result import Observation, Risk
from doneness.model.settings import Policy

MOST_REASONS = 20
CONTEXT_LINES = 8
LONGEST_LINE = 1000
"""Longer lines are minified code or data."""

_COMMENT = ("#", "//", "/*", "* ", "-- ", "<!--")
_ILLUSTRATIVE = (
    r"(?:^|/)(?:tests?|__tests__|spec|testdata|fixtures|docs?|examples?)/|(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$"
    r"|\.(?:md|rst|adoc)$"
)
_INERT_FILE = r"\.(?:css|scss|svg|png|jpe?g|gif|ico|po|pot|mo|lock|sum)$|-lock\.(?:json|yaml)$"
_VERSION = r"@[0-9a-f]{40}.*|v?\d+(?:\.\d+)+|@v\d+"


class Reason(Struct, frozen=True):
    name: str
    path: str
    needs_review: bool = False
    note: str = ""


def assess_risk(
    changes: Sequence[FileChange], reading: Reading, policy: Policy, packs: Sequence[Pack]
) -> tuple[Risk, list[Observation]]:
    regions: defaultdict[str, list[Region]] = defaultdict(list)
    for region in reading.regions:
        regions[region.path].append(region)
    illustrative = {change.path for change in changes if _is_illustrative(change.path, regions[change.path])}
    acting = [change for change in changes if change.path not in illustrative and _acts(change, regions[change.path])]

    leaks = leaked_credentials(changes, illustrative)
    reasons = [Reason("secrets", leak.path or "") for leak in leaks]
    reasons += [Reason(name, change.path) for change in acting for name in _classes(change, regions[change.path])]
    is_listed = matcher(policy.high_risk_paths)
    reasons += [Reason("listed in the policy", change.path) for change in changes if is_listed(change.path)]
    reasons += [raised for pack in packs for raised in _raised_by(pack, changes, acting, reasons)]
    if not reasons:
        return Risk("standard" if acting else "low"), []

    owed = [reason for reason in reasons if reason.needs_review or policy.review_high_risk]
    return Risk("high", _describe(reasons)), leaks + ([_ask_for_review(owed)] if owed else [])


def _is_illustrative(path: str, regions: Sequence[Region]) -> bool:
    if regions and all(region.role in ("test", "docs") for region in regions):
        return True
    return bool(re.search(_ILLUSTRATIVE, path.lower()))


def _acts(change: FileChange, regions: Sequence[Region]) -> bool:
    """Whether the change can alter what the project does."""
    return not re.search(_INERT_FILE, change.path.lower()) and (not regions or any(map(_region_acts, regions)))


def _region_acts(region: Region) -> bool:
    return region.role not in ("test", "docs") and region.nature not in ("comments", "types", "version")


def _classes(change: FileChange, regions: Sequence[Region]) -> Iterator[str]:
    path = change.path.lower()
    added, changed, around = _changed_lines(change, regions)
    words = _path_words(change.path)
    for signs in SIGNS:
        patterns = ((signs.lines, changed), (signs.hazards, added))
        if _path_shows(signs, path, words, around) or any(each and re.search(each, text) for each, text in patterns):
            yield signs.name
    if re.search(MANIFESTS.files, path) and re.search(MANIFESTS.context, around) and changed:
        yield MANIFESTS.name
    if re.search(WORKFLOWS.files, path) and re.search(WORKFLOWS.hazards, added, re.MULTILINE):
        yield WORKFLOWS.name
    if path == "doneness.toml" and change.old is not None and re.search(r"\[policy|keys\]|\bkey ?=", around):
        yield "security"


def _path_shows(signs: Signs, path: str, words: set[str], around: str) -> bool:
    if signs.innocent_files and re.search(signs.innocent_files, path):
        return False
    if not words.isdisjoint(signs.words.split()) or (signs.files and re.search(signs.files, path)):
        return True
    return not words.isdisjoint(signs.doubtful_words.split()) and bool(re.search(signs.context, around))


def _path_words(path: str) -> set[str]:
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", path).lower())
    return {*words, *(left + right for left, right in pairwise(words))}


def _changed_lines(change: FileChange, regions: Sequence[Region]) -> tuple[str, str, str]:
    """The lines of code that came, those that came or went, and the same with their surroundings.

    Lines that only moved, or differ only in indentation or a version number, are not among them.
    """
    old, new = _code_lines(change.old), _code_lines(change.new)
    old_keys, new_keys = (re.sub(_VERSION, "", "\n".join(side)).split("\n") for side in (old, new))
    surplus = Counter(new_keys)
    surplus.subtract(old_keys)
    # A test or docstring may share a file with code.
    inert = _lines_of([region for region in regions if not _region_acts(region)])
    inert -= _lines_of([region for region in regions if _region_acts(region)])
    added = [index for index, key in enumerate(new_keys) if key and surplus[key] > 0 and index + 1 not in inert]
    removed = [index for index, key in enumerate(old_keys) if key and surplus[key] < 0]
    changed, around = [], []
    for lines, indexes in ((new, added), (old, removed)):
        changed += [lines[index] for index in indexes]
        near = {index + step for index in indexes for step in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
        around += [line for index, line in enumerate(lines) if index in near]
    return "\n".join(changed[: len(added)]), "\n".join(changed), "\n".join(around)


def _lines_of(regions: Sequence[Region]) -> set[int]:
    return {line for region in regions for line in range(region.line, region.end_line + 1)}


def _code_lines(data: bytes | None) -> list[str]:
    lines = (line.strip() for line in (data or b"").decode(errors="replace").lower().split("\n"))
    return ["" if len(line) > LONGEST_LINE or line.startswith(_COMMENT) else line for line in lines]


def _raised_by(
    pack: Pack, changes: Sequence[FileChange], acting: Sequence[FileChange], built_in: Sequence[Reason]
) -> list[Reason]:
    paths = [
        change.path
        for change in changes
        if pack.floor_all_content_changes or _pack_matches(pack.extra_high_trust_paths, change.path)
    ]
    is_code_path = matcher(tuple(pattern.lower() for pattern in pack.code_paths))
    paths += [change.path for change in acting if is_code_path(change.path.lower())]
    return [
        *(Reason(f"{pack.name} pack", path, pack.review, pack.safety_note) for path in paths),
        *(
            Reason(each.name, each.path, True, pack.safety_note)
            for each in built_in
            if each.name in pack.review_classes
        ),
    ]


def _pack_matches(patterns: Sequence[str], path: str) -> bool:
    """As in `.gitignore`, and also as Mergen reads a pattern: a prefix, or a glob whose `*` crosses folders."""
    path, lowered = path.lower(), tuple(pattern.lower() for pattern in patterns)
    return path.startswith(lowered) or matcher(lowered)(path) or any(fnmatchcase(path, each) for each in lowered)


def _describe(reasons: Sequence[Reason]) -> tuple[str, ...]:
    lines = sorted({f"{reason.name}: {reason.path}" for reason in reasons})
    more = len(lines) - MOST_REASONS
    return (*lines[:MOST_REASONS], *([f"and {more} more"] if more > 0 else []))


def _ask_for_review(reasons: Sequence[Reason]) -> Observation:
    names = ", ".join(sorted({reason.name for reason in reasons}))
    notes = sorted({reason.note for reason in reasons if reason.note})
    return Observation(
        "high-risk-change",
        f"the policy asks a person to review this high-risk change ({names})",
        min(reason.path for reason in reasons),
        evidence="\n".join([*_describe(reasons), *notes]),
    )
