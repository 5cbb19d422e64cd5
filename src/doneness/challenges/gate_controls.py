"""The controls of the gate's rules."""

import hashlib
from contextlib import chdir
from pathlib import Path

from msgspec.structs import replace

from doneness.audit.controls import code_rules
from doneness.audit.controls.importers import samples
from doneness.audit.controls.scenes import DOCS, Edits, lay_out
from doneness.audit.selftest import Controls, Scene, Seen, rule, seen, seen_in
from doneness.config.decode import parse_json
from doneness.gate import mergen, publishing
from doneness.gate.supervision import supervise
from doneness.gate.terms import Terms
from doneness.judge.verdict import decide
from doneness.model.result import CheckResult
from doneness.repo.disk import write_files
from doneness.verify.api import verify
from doneness.verify.request import Request
from doneness.verify.subject import ATTESTATION, require_repository

_COMMAND = code_rules.COMMAND
_VERIFIED = CheckResult("tests", "verified", "executed", "")


def _mergen(swap: tuple[str, str] = ("", ""), sidecar: str | None = "right") -> Scene:
    """Mergen's report, going by itself alone."""

    def play(folder: Path) -> Seen:
        path, text = folder / "report.json", samples()["report-mergen"].text.replace(*swap)
        digest = hashlib.sha256(text.encode()).hexdigest() if sidecar == "right" else sidecar
        write_files(folder, {path.name: text, f"{path.name}.sha256": digest})
        findings = mergen.read_verification(parse_json(path.read_bytes(), path.name), path).findings
        return seen(decide([_VERIFIED], findings), findings)

    return play


def _supervised(later: Edits | None = None, *, command: str = _COMMAND, execute: bool = True) -> Scene:
    """One of our own attestations. `later` is written after it."""

    def play(folder: Path) -> Seen:
        root, out = folder / "project", folder / "out"
        base = lay_out(root, DOCS)
        verify(Request(folder=root, base=base, command=_COMMAND, out=out))
        write_files(folder, {name: str(text) for name, text in (later or {}).items()})
        with chdir(root):
            repo, terms = require_repository(root), Terms(base, command)
            return seen_in(supervise(repo, out / ATTESTATION, terms, execute=execute, sandbox=False, progress=_quiet))

    return play


def _quiet(_: str) -> None:
    pass


def _published(edits: Edits, *, readable: bool = True) -> Scene:
    def play(root: Path) -> Seen:
        request = Request(folder=root, base=lay_out(root, edits), command=_COMMAND, record=False)
        theirs = verify(request) if readable else "it is unreadable"
        return seen_in(publishing.combined(theirs, verify(replace(request, execute=False))))

    return play


def gate_controls() -> list[Controls]:
    sound, reproduced, cut = _mergen(), _supervised(), _mergen(("]}", ""))
    high_risk = ('"verdict": "pass"', '"verdict": "pass", "risk_level": "high-trust"')
    job = {".github/workflows/verify.yml": "on: push\n"}
    return [
        rule("report-altered", sound, _mergen(sidecar="0" * 64), _mergen(sidecar="")),
        rule("report-overclaims", sound, _mergen(('["README.md"]', "[]")), _mergen(('["README.md"]', "7"))),
        rule("report-negative", sound, _mergen(samples()["report-mergen"].bad), _mergen(('"verdict"', '"result"'))),
        rule("report-incomplete", sound, _mergen(('"verdict": "pass"', '"verdict": "conditional_pass"')), cut),
        rule(
            "report-unapproved",
            sound,
            _mergen(high_risk),
            _mergen((high_risk[0], f'{high_risk[1]}, "human_review": 1')),
        ),
        rule("report-unchecked", sound, _mergen(sidecar=None), _mergen(("]}", ""), sidecar=None)),
        rule(
            "report-stale",
            reproduced,
            _supervised({"project/README.md": "# A shop\n"}),
            _supervised({"out/attestation.json": "{"}),
        ),
        rule("report-not-reproduced", reproduced, _supervised(command="true"), _supervised(execute=False)),
        rule("gate-edited", _published(DOCS), _published(job), _published(DOCS, readable=False)),
    ]
