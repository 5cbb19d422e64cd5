"""The folder that a reviewer gets: the frozen artifacts, the instructions and a form."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from doneness.audit.freezing import describe
from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.judge.audit.review import ADVISORY_CLASSES, FAILING_CLASSES
from doneness.ledger.documents import write_document
from doneness.model.audit import Artifact, Bundle, Claim, Expected
from doneness.model.golden import Miss

BUNDLE, ARTIFACTS, PRIMING = "bundle", "artifacts", "priming"
MANIFEST, INSTRUCTIONS, FORM, ANSWER = "review_bundle.json", "instructions.md", "form.json", "review.json"

_TEMPLATE = Path(__file__).with_name("instructions.md")
_LARGEST_KEY = 5_000_000


def require_cold(frozen: Path, artifacts: Sequence[Artifact]) -> None:
    for artifact in artifacts:
        if artifact.path.lower().endswith((".json", ".jsonl")) and artifact.size_bytes <= _LARGEST_KEY:
            data = (frozen / artifact.path).read_bytes()
            is_key = b'"frozen_regression_key"' in data and b'"expected_findings"' in data
            if is_key or (b'"caught_by"' in data and b'"detector"' in data):
                raise InputError(
                    f"the artifact {artifact.path} is an answer key or a list of misses, which a cold reviewer "
                    "must not see; leave it out, or give --review-context primed."
                )


def write_priming(
    folder: Path, files: Sequence[Path], hints: Sequence[str], misses: Sequence[Miss]
) -> tuple[Artifact, ...]:
    sources = {f"{number}-{file.name}": read_file(file) for number, file in enumerate(files, 1)}
    if hints:
        sources["hints.md"] = "".join(f"- {hint}\n" for hint in hints).encode()
    if misses:
        sources["misses.jsonl"] = msgspec.json.Encoder().encode_lines(misses)
    for name, data in sources.items():
        (folder / PRIMING).mkdir(exist_ok=True)
        (folder / PRIMING / name).write_bytes(data)
    return _described(folder, [f"{PRIMING}/{name}" for name in sources])


def write_papers(folder: Path, bundle: Bundle, expected: Expected) -> tuple[Artifact, ...]:
    """The form is left out of what is returned, since a reviewer may fill it in where it lies."""
    write_document(folder / MANIFEST, bundle)
    write_document(folder / FORM, _form(bundle, expected))
    (folder / INSTRUCTIONS).write_bytes(_instructions(bundle).encode())
    return _described(folder, [MANIFEST, INSTRUCTIONS]) + bundle.priming_sources


def _described(folder: Path, names: Sequence[str]) -> tuple[Artifact, ...]:
    return tuple(filter(None, (describe(folder, name) for name in names)))


def _instructions(bundle: Bundle) -> str:
    sources = ", ".join(f"`{source.path}`" for source in bundle.priming_sources) or "the artifacts"
    cold = "This review is cold: use nothing but this folder, and look for no answer key or earlier review."
    return _TEMPLATE.read_text("utf-8").format(
        task=" ".join(f"{bundle.task_id} {bundle.intent}".split()),
        context=cold if bundle.review_context == "cold" else f"This review is primed: first read {sources}.",
        claims="\n".join(map(_claim, bundle.claims)),
        classes=", ".join(f"`{name}`" for name in sorted(FAILING_CLASSES + ADVISORY_CLASSES)),
    )


def _claim(claim: Claim) -> str:
    kind = f" Support needs evidence of the kind `{claim.required_evidence_kind}`." * bool(claim.required_evidence_kind)
    search = " It asserts an absence, so support needs a complete `coverage`." * bool(claim.assertion)
    return f"- `{claim.claim_id}`: {' '.join(claim.statement.split())}{kind}{search}"


def _form(bundle: Bundle, expected: Expected) -> dict[str, object]:
    """It is no valid review until it is filled in."""
    sources = [source.path for source in bundle.priming_sources] or [ARTIFACTS]
    return {
        "schema_version": "0.7.0",
        "review_context": bundle.review_context,
        **({"priming_sources": sources} if bundle.review_context == "primed" else {}),
        "reviewer": {"kind": expected.kind or "", "label": expected.label or ""},
        "operator_id": expected.operator or "operator",
        "claim_results": [
            {
                "claim_id": claim.claim_id,
                "outcome": "",
                "evidence": [
                    {"evidence_id": f"e{number}", "kind": "file_line", "description": "", "locator": ""}
                    | {"covers_claim_ids": [claim.claim_id]}
                ],
                "finding_ids": [],
            }
            for number, claim in enumerate(bundle.claims, 1)
        ],
        "findings": [],
        "summary": "",
    }
