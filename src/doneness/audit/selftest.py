"""`audit selftest`: a positive, a negative and a fault control for everything of ours that judges or imports."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from doneness.audit.scratch import secluded_folder
from doneness.errors import DonenessError
from doneness.judge.rules import RULES
from doneness.model.challenge import KINDS, Trial, trial
from doneness.model.result import Finding, Result
from doneness.verify.request import Progress


class CannotTryError(Exception):
    """This machine lacks what the control needs."""


class Seen(NamedTuple):
    """What a checker made of one input."""

    verdict: str
    rules: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return f"{self.verdict}: {', '.join(sorted(self.rules))}" if self.rules else self.verdict


PASS, FAIL, REFUSED = Seen("pass"), Seen("fail"), Seen("refused")
Scene = Callable[[Path], Seen]
"""Puts one input through the real checker. It is given a new folder, should it need files."""


class Controls(NamedTuple):
    name: str
    positive: Scene
    negative: Scene
    fault: Scene
    rule: str = ""
    """The rule that must be silent on the first input and speak on the second."""
    advisory: bool = False
    refuses: bool = False
    """Known-bad input is turned away, and gets no verdict."""


def seen(verdict: str, findings: Iterable[Finding]) -> Seen:
    return Seen(verdict, frozenset(finding.rule for finding in findings))


def seen_in(result: Result) -> Seen:
    return seen(result.verdict, result.findings)


def rule(slug: str, positive: Scene, negative: Scene, fault: Scene) -> Controls:
    advisory = slug in RULES and RULES[slug].effect == "advisory"
    return Controls(f"rule:{slug}", positive, negative, fault, slug, advisory)


def run_controls(chosen: Sequence[Controls], progress: Progress) -> Iterator[Trial]:
    """A scene that several checkers share is played once."""
    played: dict[Scene, Seen | Exception] = {}
    with secluded_folder() as scratch:
        for controls in chosen:
            progress(controls.name)
            for kind, given in zip(KINDS, ("known-good input", "known-bad input", "broken input"), strict=True):
                scene = getattr(controls, kind)
                if scene not in played:
                    played[scene] = _play(scene, scratch / str(len(played)))
                outcome = played[scene]
                if isinstance(outcome, Seen):
                    yield trial(controls.name, kind, given, held=_holds(controls, kind, outcome), detail=str(outcome))
                else:
                    lacking = isinstance(outcome, CannotTryError | ModuleNotFoundError)
                    yield Trial(controls.name, kind, given, "skipped" if lacking else "missed", repr(outcome))


def _play(scene: Scene, folder: Path) -> Seen | Exception:
    """A crash is no refusal: it counts against the checker, whatever the input."""
    folder.mkdir()
    try:
        return scene(folder)
    except DonenessError as error:
        return Seen(f"refused ({str(error).replace(str(folder), '.')})")
    except Exception as error:
        return error


def _holds(controls: Controls, kind: str, outcome: Seen) -> bool:
    passes = outcome.verdict == "pass"
    if kind == "positive":
        return passes and controls.rule not in outcome.rules
    if kind == "negative" and controls.rule:
        return controls.rule in outcome.rules and (controls.advisory or not passes)
    if kind == "negative":
        return outcome.verdict.startswith("refused" if controls.refuses else "fail")
    return not passes
