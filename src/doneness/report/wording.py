"""What every format says alike."""

import re

from doneness.model.result import Finding, Result, RunRecord
from doneness.model.words import tally_of

UNDEFINED = "n/a"
ALWAYS_TRUE = "The verdict covers these files and these checks only. It does not show that the work has no defect."

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]{0,40}m")
# Control characters, those that reorder the text around them, and those that XML cannot hold.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def wrap(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    """No path or option is broken."""
    import textwrap

    return textwrap.wrap(
        one_line(text),
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def visible(text: str) -> str:
    """Spell out the characters that would act on a page or terminal instead of showing."""
    text = _COLOUR_CODES.sub("", text.replace("\r\n", "\n"))
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return visible(text).replace("\n", " ").replace("\t", " ")


def cut(value: str, length: int) -> str:
    return value if len(value) <= length else value[:length] + "…"


def spaced(word: str) -> str:
    return word.replace("_", " ")


def dollars(usd: float | None) -> str:
    """A small amount keeps its digits, so that nothing that cost money is shown as $0.00."""
    if usd is None:
        return UNDEFINED
    sign, size = "-" * (usd < 0), abs(usd)
    if 0 < size < 0.00005:
        return f"{sign}<$0.0001"
    return f"{sign}${size:,.2f}" if size >= 1 or not size else f"{sign}${size:.4f}"


def place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.path and finding.line else finding.path or ""


def is_open(finding: Finding) -> bool:
    """It stands between the work and a pass."""
    return finding.effect != "advisory" and not finding.cleared_by


def tally(run: RunRecord) -> str:
    return tally_of(passed=run.passed, failed=run.failed, skipped=run.skipped)


def limitations(result: Result) -> list[str]:
    scopes = [check.scope for check in result.checks if check.scope and check.status != "not_applicable"]
    return list(dict.fromkeys([*result.limits, *scopes, ALWAYS_TRUE]))


def provenance(result: Result) -> dict[str, str]:
    """Exactly what was judged, against what, and how."""
    conditions = {
        "sandboxed" if result.sandboxed else "not sandboxed": True,
        "some evidence from a local cache": result.cached,
        "local settings applied": result.local_settings,
        "guessed base": result.base_guessed,
    }
    facts = {
        "Snapshot": result.snapshot,
        "Base": result.base or "none",
        "Base chosen as": result.base_reason,
        "Branch": result.branch,
        "Task digest": result.task_digest,
        "Policy digest": result.policy_digest,
        "Conditions": ", ".join(condition for condition, holds in conditions.items() if holds),
        "Ledger entry": result.id,
        "Created": result.created,
        "Version": result.version,
    }
    return {name: value for name, value in facts.items() if value}
