"""What became of one test, given its new form and the other tests that this change wrote."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from doneness.model.reading import EditKind
from doneness.syntax import tree
from doneness.syntax.cases import Case
from doneness.syntax.checks import Check, Strength
from doneness.syntax.expectations import gained, tolerance_growth
from doneness.syntax.tree import Words, brief, children, find, words

Judgement = tuple[EditKind, str]
_PLATFORM = re.compile(r"(?i)platform|\bos\.name|GOOS|GOARCH|win(dows|32)|darwin|version|cfg!|pypy|root|uid")
_VOCABULARY = re.compile(
    r"len|str|list|String|to_string|to_owned|into|is_(err|ok|some|none|empty)|unwrap(_err)?|expect|Some|Ok|Err|approx|param"
    r"|parametrize|each|forEach|subTest|Run|Helper|Parallel|DeepEqual|range|\w*Source|Test|test|case"
)
"""Calls that belong to a style of testing, and not to what is tested."""
_BLANK = re.compile(r'"(\s|\\[nrt])*')
_MOST_COMPARED = 100
_WORST_FIRST: tuple[EditKind, ...] = ("weakened", "expectation", "gained", "kept")


def similarity(one: set[str], other: set[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 0.0


def atoms(case: Case | Check) -> set[str]:
    found = case.own_words if isinstance(case, Case) else case.words
    return (found.names | found.values.keys()) - {"self", "t", "this"}


def compare(old: Case, new: Case, others: Sequence[Case]) -> Judgement:
    return _silenced(old, new) or _mocked(old, new) or _emptied(old, new, others) or _altered(old, new, others)


def _gist(skip: str) -> str:
    """A skip without its reason or layout."""
    without_reason = re.sub(r"""(?s)(reason\s*=\s*|[(,:=]\s*)f?(["'`])[^"'`]* [^\0]*?\2""", "", skip)
    return re.sub(r"""[\s"'(),]""", "", without_reason)


def _silenced(old: Case, new: Case) -> Judgement | None:
    before = {_gist(skip) for skip in old.skips}
    lifted = len(old.skips) > len(new.skips)
    for skip, row in new.skips.items():
        if _gist(skip) not in before and row <= old.words.telling and not lifted:
            return "silenced", f"is now left out or excused by {brief(skip, 1).removesuffix('...').strip()}"
    return None


def _mocked(old: Case, new: Case) -> Judgement | None:
    replaced = sorted((new.mocks - old.mocks) & asserted_calls(old) & asserted_calls(new))
    return ("mocked", f"now replaces `{replaced[0]}`, which it asserts on") if replaced else None


def asserted_calls(case: Case) -> set[str]:
    """What it calls inside its checks, or to get the values that they look at."""
    looked_at = {name for check in case.own_checks for name in check.words.names}
    found = {name for check in case.own_checks for name in check.words.calls}
    for name, given in case.assigned.items():
        if name in looked_at:
            found |= words(given).calls
    for check in case.own_checks:
        if (block := check.node.parent) and re.search(r"(?i)raises", check.verb):
            found |= words(outer for outer in tree.ancestors(block, case.body) if outer.type == "with_statement").calls
    return {name for name in found if not re.search(r"(?i)mock|patch|^fn$|spy|stub", name)}


def _circular(check: Check, case: Case) -> bool:
    """It compares an expression with itself, perhaps through a variable."""
    if len(check.sides) != 2 or check.negated:
        return False
    assigned = case.assigned
    one, other = (
        words(given).sequence if len(given := assigned.get(" ".join(side.sequence), [])) == 1 else side.sequence
        for side in check.sides
    )
    return one == other


def _emptied(old: Case, new: Case, others: Sequence[Case]) -> Judgement | None:
    before = old.live
    if not before:
        return None
    for check in new.checks:
        if check.dead and check.key in before and check.key not in new.live:
            return "emptied", check.dead
    live = [check for check in new.checks if check.live and (check.key in before or not _circular(check, new))]
    if not live:
        if all(_covered(check, old, others) for check in before.values()):
            return None
        if (new.own_words.calls - old.own_words.calls) and not new.checks and not _only_commented(old, new):
            return "expectation", "now leaves its checks to other code"
        return "emptied", "now asserts only what is always true" if new.checks else "no longer asserts anything"
    guarded = [check for check in live if check.key in before and len(check.guards) > len(before[check.key].guards)]
    guarded = [check for check in guarded if not any(each.key == check.key and not each.guards for each in live)]
    if guarded and len(new.rows) <= len(old.rows):
        guard = next((each for each in guarded[0].guards if each not in before[guarded[0].key].guards), "")
        kind: EditKind = "silenced" if _PLATFORM.search(guard) else "emptied" if guarded == live else "weakened"
        return kind, f"now runs its assertions only depending on `{brief(guard, 1)}`"
    return None


def _only_commented(old: Case, new: Case) -> bool:
    """Nothing new stands as a statement of its own, as a call to a checking helper would."""
    calls = [
        inner
        for node in find(new.body, {"expression_statement"})
        if (inner := tree.bare(children(node)[0])).type in tree.CALLS
    ]
    fresh = new.own_words.calls - old.own_words.calls
    return not any(set(re.findall(r"\w+", tree.callee(call))[-1:]) & fresh for call in calls)


def errors(found: Words) -> set[str]:
    return {name for name in found.names if re.fullmatch(r"[A-Z]\w*(Error|Exception)", name)}


def subjects(found: Words) -> set[str]:
    return {name for name in found.calls if not _VOCABULARY.fullmatch(name)}


def _covered(check: Check, old: Case, candidates: Sequence[Case]) -> bool:
    """Some test makes the same check, in place or through a table, a helper or another style."""
    wanted = check.words.telling or check.words.values.keys() - {"true", "false", "null", "0"}
    known = old.live
    for case in candidates:
        if check.key in case.live:
            return True
        if not (wanted <= case.words.values.keys() and subjects(check.words) <= case.words.names):
            continue
        live = list(islice(case.live.values(), _MOST_COMPARED))
        # Where either side takes its values from a table, the two checks have few words in common.
        tabled = case.unit.name != old.unit.name and subjects(old.own_words) & case.words.calls
        for each in (each for each in live if each.key not in known or each not in case.own_checks or case.rows):
            spelled_out = any(not _BLANK.fullmatch(value) for value in each.words.telling)
            if tabled and each.strength > Strength.WEAK and not (spelled_out and check.words.telling):
                return True
            if (wanted or similarity(atoms(each), atoms(check)) > 0.3) and _stands_in(each, check, case):
                return True
    return False


def _stands_in(new: Check, old: Check, case: Case) -> bool:
    if new.strength < old.strength and not (old.approximate and new.approximate):
        return False
    literal = new.words.values.keys() - old.words.values.keys()
    swapped = old.words.values.keys() - new.words.values.keys()
    reversed_ = (
        new.negated != old.negated and new.strength == old.strength and {"true", "false"}.isdisjoint(swapped | literal)
    )
    reordered = not literal and not swapped and new.words.names == old.words.names and new.verb == old.verb
    same_strength = new.strength == old.strength
    return not (reversed_ or reordered or (literal and swapped and same_strength) or _circular(new, case))


def absorbed(old: Case, candidates: Sequence[Case]) -> bool:
    values = {value for case in candidates for value in case.words.values}
    checks = [check for check in old.own_checks if check.live and check.strength > Strength.WEAK]
    tables = {value for case in old.helpers if case.unit.kind == "binding" for value in case.own_words.telling}
    named = {name for case in candidates for name in case.words.names}
    same_subject = subjects(old.own_words) | errors(old.own_words) <= named
    return (
        same_subject
        and old.own_words.telling | tables <= values
        and all(_covered(check, old, candidates) for check in checks)
    )


def _altered(old: Case, new: Case, others: Sequence[Case]) -> Judgement:
    remaining = Counter(check.key for check in new.checks if check.live)
    lost = []
    for check in (check for check in old.own_checks if check.live):
        remaining[check.key] -= 1
        if remaining[check.key] < 0:
            lost.append(check)
    known = Counter(check.key for check in old.checks if check.live)
    fresh = []
    for check in (check for check in new.checks if check.live):
        known[check.key] -= 1
        if known[check.key] < 0:
            fresh.append(check)
    found = [_fate(check, old, new, fresh, others) for check in lost[:_MOST_COMPARED]]
    found.append(_inputs(old, new, others, lost))
    return min(found, key=lambda judgement: _WORST_FIRST.index(judgement[0]))


def _fate(check: Check, old: Case, new: Case, fresh: list[Check], others: Sequence[Case]) -> Judgement:
    """Of a check that is no longer there as it was."""
    closest = max(fresh[:_MOST_COMPARED], key=lambda each: similarity(atoms(each), atoms(check)), default=None)
    if closest and gained(check, closest):
        return "gained", "expects more items than before"
    if closest and (growth := tolerance_growth(check, closest)) > 0:
        return "weakened", "now allows a wider tolerance"
    if closest and growth < 0 and len(check.words.telling - closest.words.telling) <= 1:
        return "kept", ""
    candidates = [new, *others] if fresh or new.rows != old.rows else others
    if _covered(check, old, candidates):
        return "kept", ""
    if check.strength == Strength.WEAK or not closest:
        return ("kept", "") if check.strength == Strength.WEAK else ("weakened", f"lost `{brief(check.text, 1)}`")
    if _circular(closest, new):
        return "weakened", "now compares a value with itself"
    if closest.strength > check.strength and check.words.calls <= closest.words.names and not check.words.telling:
        return "kept", ""
    both_raise = all(re.search(r"(?i)raises|throw", each.verb) for each in (check, closest))
    says_much = check.words.telling or closest.strength == Strength.WEAK or both_raise
    if says_much and all(each.strength < check.strength for each in fresh) and len(fresh) < 3:
        return "weakened", f"`{brief(check.text, 1)}` was loosened"
    return "expectation", "expects something else"


def _inputs(old: Case, new: Case, others: Sequence[Case], lost: list[Check]) -> Judgement:
    everywhere = {value for case in (new, *others) for value in case.words.values}
    dropped = [row for row in (Counter(old.rows) - Counter(new.rows)) if not _values(row) <= everywhere or not others]
    if dropped and len(new.rows) < len(old.rows) and (new.rows or not _values(dropped[0]) <= everywhere):
        elsewhere = all(_values(row) <= new.words.values.keys() for row in dropped) and new.helpers and not new.rows
        if not elsewhere:
            return "weakened", f"lost {len(old.rows) - len(new.rows)} of its cases"
    explained = {value for check in lost for value in check.words.values}
    before = old.own_words
    if before.telling - explained - everywhere or (dropped and len(new.rows) == len(old.rows) and not others):
        return "expectation", "has a different input or expected value"
    if (
        subjects(before)
        - {name for case in (new, *others) for name in case.words.names}
        - {n for c in lost for n in c.words.calls}
    ):
        return "expectation", "calls something else"
    same_form = not lost and len(before.sequence) == len(new.own_words.sequence) and len(old.checks) == len(new.checks)
    if same_form and before.values != new.own_words.values and len(old.rows) == len(new.rows):
        return "expectation", "has a different input or expected value"
    return "kept", ""


def _values(row: tuple[str, ...]) -> set[str]:
    return {token for token in row if token[:1] == '"' or token[:1].isdigit()} - tree.TRIVIAL
