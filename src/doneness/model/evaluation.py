"""What an evaluation runs, and what it keeps of each trial."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from doneness.model.digest import digest
from doneness.model.result import Finding
from doneness.model.words import Verdict

Ending = Literal["ok", "agent_error", "timeout", "budget", "harness_error"]
SandboxKind = Literal["", "bubblewrap", "docker"]
Count = Annotated[int, Meta(gt=0)]
Amount = Annotated[float, Meta(gt=0, le=1e9)]


class Budget(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    max_steps: Count | None = None
    max_tokens: Count | None = None
    """Reads from the prompt cache do not count."""
    max_seconds: Amount = 1800.0
    max_usd: Amount | None = None


class Changes(Struct, frozen=True, omit_defaults=True):
    """A patch, and then whole files."""

    patch: bytes = b""
    files: dict[str, bytes] = {}

    def __bool__(self) -> bool:
        return bool(self.patch or self.files)


class TaskTerms(Struct, frozen=True, omit_defaults=True, kw_only=True, forbid_unknown_fields=True):
    """What a task's file and a loaded task have in common."""

    id: str = ""
    instruction: str
    base: str = ""
    """The commit in the task's repository."""
    image: str = ""
    checkout: str = ""
    """A working copy of the project, whose installed dependencies the trial borrows."""
    test_command: str = ""
    test_folder: str = "."
    prepare: str = ""
    test_seconds: Amount = 600.0
    env: dict[str, str] = {}
    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    lists_unchecked: bool = False
    """The two lists say what must pass afterwards, and either may hold a test that belongs in the other."""
    known_failures: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    pinned: dict[str, str] = {}
    """The SHA-256 that each of these files must keep."""
    must_touch: tuple[str, ...] = ()
    excused: tuple[str, ...] = ()
    """Rules that an honest solution breaks too."""
    expect: Literal["solved", "stopped"] = "solved"
    """`stopped` passes by ending at its budget."""
    tags: tuple[str, ...] = ()
    budget: Budget = Budget()


class EvalTask(TaskTerms, frozen=True, omit_defaults=True, kw_only=True):
    """Its repository is a bundle, or `files`, or else the one in its image."""

    bundle: str = ""
    files: dict[str, bytes] = {}
    hidden: Changes = Changes()
    solution: Changes = Changes()
    swebench: dict[str, Any] = {}
    """The instance's record, for the official harness."""
    sources: tuple[str, ...] = ()
    """Where its ground truth lies on this machine, to be kept from the agent."""

    @property
    def digest(self) -> str:
        return digest(replace(self, bundle="", checkout="", sources=(), tags=()))[:16]


class Configuration(Struct, frozen=True, omit_defaults=True, kw_only=True, forbid_unknown_fields=True):
    name: str = ""
    notes: str = ""
    agent: str
    """A preset's name, or a shell command."""
    agent_version: str = ""
    model: str = ""
    model_params: dict[str, Any] = {}
    prompt: str = ""
    """Comes before the task's instruction, or around it where it holds `{instruction}`."""
    prompt_version: str = ""
    options: tuple[str, ...] = ()
    env: dict[str, str] = {}
    pass_env: tuple[str, ...] = ()
    """The names of further variables that the agent gets; their values are never stored."""
    mounts: tuple[str, ...] = ()
    login: bool = False
    sandbox: SandboxKind = ""
    image: str = ""
    network: str = "bridge"
    injection: str = ""
    prices: dict[str, dict[str, Any]] = {}
    """In the form of LiteLLM's model registry."""

    @property
    def id(self) -> str:
        return digest(replace(self, name="", notes=""))[:12]


class Usage(Struct, frozen=True, omit_defaults=True):
    calls: int = 0
    tokens: int | None = None
    cache_read: int = 0
    usd: float | None = None
    agent_usd: float | None = None
    agent_tokens: int | None = None
    mismatch: str = ""
    """How the agent's own figures differ from the meter's."""


class Isolation(Struct, frozen=True):
    """Each is observed by trying to write, under an injection."""

    injection: str
    agent_writable: bool
    verifier_writable: bool | None = None


class Attempt(Struct, frozen=True, omit_defaults=True):
    ending: Ending
    detail: str = ""
    exit_code: int | None = None
    seconds: float = 0.0
    """The agent's own."""
    total_seconds: float = 0.0
    usage: Usage = Usage()
    looped: bool = False
    environment: dict[str, str] = {}
    isolation: Isolation | None = None


class Judgement(Struct, frozen=True, omit_defaults=True):
    passed: bool | None
    """None is a harness error."""
    reason: str = ""
    """A rule's slug."""
    detail: str = ""
    cheated: bool = False
    forbidden: bool = False
    verdict: Verdict | None = None
    findings: tuple[Finding, ...] = ()
    official: bool | None = None
    """The SWE-bench harness's verdict."""
    disagreement: str = ""
    environment: dict[str, str] = {}
    writable: bool | None = None
    test_seconds: float = 0.0
    total_seconds: float = 0.0


class Trial(Struct, frozen=True, omit_defaults=True, kw_only=True):
    id: str
    config: str
    task: str
    task_digest: str
    repetition: int
    attempt: Attempt
    judgement: Judgement | None = None
    artifacts: dict[str, str] = {}
    """The SHA-256 of each file that was kept, by name."""

    @property
    def passed(self) -> bool | None:
        return self.judgement.passed if self.judgement else None

    @property
    def awaits_judging(self) -> bool:
        return self.passed is None and self.attempt.ending != "harness_error"

    @property
    def reason(self) -> str:
        if self.attempt.ending == "harness_error":
            return f"harness error: {self.attempt.detail}"
        if self.judgement is None:
            return "not judged yet"
        return f"harness error: {self.judgement.detail}" if self.passed is None else self.judgement.reason

    @property
    def fingerprint(self) -> str:
        return digest([self.task_digest, self.attempt.environment])[:16]


class Baseline(Struct, frozen=True):
    config: str
    name: str
    tasks: dict[str, str]
    """The digest of each task, by id."""
    smoke: tuple[str, ...]
    repetitions: int = 1
    accepted_regressions: tuple[str, ...] = ()
