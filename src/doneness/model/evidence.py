"""What the runs showed, as the judge receives it. None means that a control was not informative, so did not run."""

from typing import Literal

from msgspec import Struct

from doneness.model.reading import Reading, Suspicion, TestCase
from doneness.model.result import MutationScore
from doneness.model.run import Outcome, Run
from doneness.model.settings import Suite
from doneness.model.words import Kind


class Change(Struct, frozen=True):
    """What was done, and what was asked for."""

    paths: tuple[str, ...]
    reading: Reading
    kind: Kind | None = None
    changes_behaviour: bool = False
    known_failures: tuple[str, ...] = ()
    no_test_needed: tuple[str, ...] = ()


class Red(Struct, frozen=True):
    """The follow-up to failures in the delivered run."""

    repeat: Run
    baseline: Run | None = None
    reaching: frozenset[str] = frozenset()
    """The failing tests that execute changed code."""
    lacking: frozenset[str] = frozenset()
    """The failing tests that need a declared dependency which is not installed here."""
    needs_hidden: tuple[str, ...] = ()
    """Files outside the snapshot with which the failures go away."""


class Original(Struct, frozen=True):
    """The base's tests and harness on the new code."""

    run: Run
    whole: bool
    repeat: Run | None = None
    baseline: Run | None = None


class Canary(Struct, frozen=True):
    result: Literal["failed", "passed", "masked", "unheard"]
    """`masked`: the planted test failed and the command still exited 0."""
    path: str = ""
    """Where it was planted. Empty for an unknown runner, whose canary is to break all the code."""
    worked_at_base: bool = False


class Proof(Struct, frozen=True):
    """The search for a test that depends on the change."""

    fixed: tuple[Outcome, ...] = ()
    """Failing without the change, and passing with it."""
    unbuilt: tuple[Outcome, ...] = ()
    """Failing without the change only because something did not exist yet, or because it did not end in time."""
    noticed: tuple[Outcome, ...] = ()
    """Failing when the changed code gives wrong answers."""
    newly_skipped: tuple[Outcome, ...] = ()
    """Run on the base's code, and skipped on the new."""
    never_asserting: bool = False
    """The tests that the change wrote pass without reaching any of their assertions."""
    hindrance: str = ""
    """Why sabotage could not give an answer."""


class Probe(Struct, frozen=True):
    suspicion: Suspicion
    needed: bool | None
    """Whether the tests fail without the suspect code; None if that could not be tried."""


class Survivor(Struct, frozen=True):
    path: str
    line: int
    description: str


class LocalPackage(Struct, frozen=True):
    """An imported package that a fresh install would not give as it is here."""

    name: str
    importer: str
    edited: str = ""
    """Its file that changed after the install; empty if the trouble is that nothing declares it."""


class SuiteEvidence(Struct, frozen=True):
    suite: Suite
    demanded: bool
    """A task or `--cmd` asks for it, so an old failure is no excuse."""
    delivered: Run
    silent_baseline: Run | None = None
    """The base's run, taken when the delivered one reported nothing or only a part."""
    red: Red | None = None
    original: Original | None = None
    canary: Canary | None = None
    proof: Proof | None = None
    control: Run | None = None
    """The check's own negative control."""
    red_at_base: bool = False
    """A task's own command failed on the base's files."""
    gate_red_at_base: bool = False
    """Apart from its tests, the command failed at the base: a linter or type checker had something to say."""
    cases: tuple[TestCase, ...] = ()
    """Where the failing tests stand in their files."""


class Evidence(Struct, frozen=True):
    suites: tuple[SuiteEvidence, ...] = ()
    probes: tuple[Probe, ...] = ()
    survivors: tuple[Survivor, ...] = ()
    local_packages: tuple[LocalPackage, ...] = ()
    mutation: MutationScore | None = None
