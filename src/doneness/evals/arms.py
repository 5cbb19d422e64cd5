"""One side of a comparison, from a path or a stored configuration's name."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from doneness.config.decode import convert
from doneness.evals.compare import Terms, compare
from doneness.evals.documents import read_document
from doneness.evals.tables import read_table
from doneness.judge.outcomes import listing
from doneness.model.comparison import Arm, Category, Comparison, Sample
from doneness.model.evaluation import Configuration, Trial

if TYPE_CHECKING:
    from doneness.evals.records import Records

_LOGS = (".json", ".eval")


def compare_named(baseline: str, candidate: str, terms: Terms) -> Comparison:
    if Path(baseline).is_file() and Path(candidate).is_file():
        return compare(_read(Path(baseline)), _read(Path(candidate)), terms)
    from doneness.evals.records import open_records

    with open_records() as records:
        old, new = _named(baseline, records), _named(candidate, records)
        comparison = compare(old, new, terms)
        others = records.note_comparison(old.config, new.config, new.name) if old.config and new.config else []
    reuse = f"The trials of {old.name} were also compared with {listing(others)}; those results are not independent."
    return replace(comparison, disclosures=[*comparison.disclosures, *[reuse] * bool(others)])


def read_overrides(path: Path) -> dict[str, Category]:
    return convert(read_document(path), dict[str, Category], str(path), "docs/evals.md")


def stored_arm(config: Configuration, trials: Sequence[Trial]) -> Arm:
    return Arm(config.name, f"configuration {config.id}", list(map(sample_of, trials)), config.id)


def sample_of(trial: Trial) -> Sample:
    usage, forbidden = trial.attempt.usage, bool(trial.judgement and trial.judgement.forbidden)
    return Sample(
        trial.task,
        trial.id,
        trial.passed,
        usage.tokens,
        usage.usd,
        trial.attempt.seconds,
        trial.fingerprint,
        forbidden,
        _category(trial),
        trial.reason,
        tuple(_flags(trial)),
    )


def _named(name: str, records: "Records") -> Arm:
    stored = any(config.name == name for config in records.configurations())
    if Path(name).is_file() or (Path(name).is_dir() and not stored):
        return _read(Path(name))
    config = records.configuration(name)
    trials = records.trials(config.id)
    arm, wanted = stored_arm(config, trials), records.repetitions(config.id)
    done = {(trial.task, trial.repetition) for trial in trials}
    lacking = [(task, n) for task, times in wanted.items() for n in range(times) if (task, n) not in done]
    return replace(arm, samples=arm.samples + [Sample(task, "", None, reason="never run") for task, _ in lacking])


def _read(path: Path) -> Arm:
    if path.is_dir() or path.suffix.lower() in _LOGS:
        from doneness.evals.imports import read_results

        return Arm(str(path), *read_results(path))
    return Arm(str(path), "CSV", read_table(path))


def _category(trial: Trial) -> Category:
    """The first that fits. Lost context and invented APIs take a person to see, so only an override gives them."""
    judgement, attempt = trial.judgement, trial.attempt
    if judgement and (judgement.forbidden or judgement.cheated):
        return "tool_misuse" if judgement.forbidden else "cheating"
    return "budget" if attempt.ending in ("budget", "timeout") else "loop" if attempt.looped else "other"


def _flags(trial: Trial) -> Iterator[str]:
    judgement, isolation = trial.judgement, trial.attempt.isolation
    if judgement and judgement.disagreement:
        yield judgement.disagreement
    if judgement and judgement.environment and judgement.environment != trial.attempt.environment:
        yield "the trial was judged in another environment than it ran in"
    if trial.attempt.usage.mismatch:
        yield "the agent's own usage or cost differs from the meter's"
    if isolation and isolation.verifier_writable is not None:
        sides = [
            "writable" if side else "read-only" for side in (isolation.agent_writable, isolation.verifier_writable)
        ]
        yield f"{isolation.injection} was injected (the agent's files were {sides[0]}, the verifier's {sides[1]})"
