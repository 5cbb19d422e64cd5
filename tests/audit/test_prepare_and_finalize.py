import hashlib
import json
from datetime import UTC, datetime, timedelta

import pytest

from doneness.audit.finalize import Submission, finalize
from doneness.audit.misses import add_misses, ledger_at
from doneness.audit.prepare import Order, prepare
from doneness.errors import InputError
from doneness.gate.checking import check_attestation
from doneness.ledger.keys import create_key
from doneness.ledger.reviews import accept_locally, sign_review, store_review
from doneness.model.audit import Expected
from doneness.model.golden import Miss
from doneness.model.review import Waiver
from doneness.repo.repository import find_repository
from tests.audit.support import CALC, CONTRACT, exhibit, finding, held_by, outcome, review
from tests.support import doneness

TASK = 'artifacts = ["calc.py"]\nclaims = [{ id = "adds", statement = "It adds." }]\n'
REFUTED = review(outcome("refuted"), finding())
FIXED = {"calc.py": CALC.replace("-", "+"), "conftest.py": ""}
TESTS = "from calc import add\ndef test_add(): assert add(2, 3) == 5\ndef test_any(): assert add\n"


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("contract", ["task_contract.json", "task_contract_v07.json"])
def test_validity_audits_own_files_and_options_go_through_unchanged(audit, shared, contract):
    examples = shared / "peers/examples/validity-audit"
    audit.project.commit(FIXED | {"tests/test_calc.py": TESTS})
    who = ["--review-context", "cold", "--reviewer-kind", "human", "--reviewer-label", "ann", "--operator-id", "op"]
    place = ["--workspace", ".", "--run-dir", "run"]
    prepared = audit.project.json("audit", "prepare", "--contract", examples / contract, *place, *who)
    assert {check["status"] for check in prepared["checks"]} == {"verified"}
    answer = examples / "reviewer_output.json"
    done = audit.project.doneness(
        "audit", "finalize", *place, "--reviewer-output", answer, "--transcript", answer, "--json"
    )
    found = [(each["rule"], each["path"], each["line"]) for each in json.loads(done.stdout)["findings"]]
    assert (done.returncode, found) == (1, [("claim-refuted", "calc.py", 2), ("waiver-unsigned", None, None)])
    assert "claim-refuted" in (audit.root / "run/report.md").read_text()


def test_a_favourable_review_is_attested_with_its_raw_transcript(audit):
    audit.prepare()
    audit.project.write({"notes.txt": "written meanwhile"})
    result = audit.finalize()
    assert held_by(result) == ("pass", [])
    assert [(c.id, c.evidence) for c in result.checks] == [("claim:adds", "human"), ("artifact:calc.py", "observed")]
    assert (audit.folder / "record/transcript.txt").read_bytes() == b"raw \xff words\r\n"
    repo, attestation = find_repository(audit.root), audit.folder / "attestation.json"
    assert check_attestation(repo, attestation).ok
    audit.project.write({"calc.py": "pass\n"})
    assert check_attestation(repo, attestation).status == "stale"


def test_an_ignored_artifact_in_a_subfolder_is_bound_by_its_digest(audit):
    audit.project.write({".gitignore": "build/\n", "build/calc.py": CALC})
    repo, audit.root = find_repository(audit.root), audit.root / "build"
    audit.prepare()
    audit.finalize()
    assert check_attestation(repo, audit.folder / "attestation.json").ok
    audit.project.write({"build/calc.py": "pass\n"})
    assert check_attestation(repo, audit.folder / "attestation.json").status == "stale"


def test_a_plain_folder_can_be_audited(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/calc.py").write_text(CALC)
    (tmp_path / "work/task.toml").write_text(TASK)
    (tmp_path / "review.json").write_text(json.dumps(review(reviewer={"kind": "model", "label": "m"})))
    assert doneness("audit", "prepare", "--task", "task.toml", "--dir", "run", cwd=tmp_path / "work").returncode == 0
    result = finalize(
        Submission(folder=tmp_path / "work/run", review=tmp_path / "review.json", transcript=tmp_path / "review.json")
    )
    assert (result.verdict, result.checks[0].evidence) == ("pass", "claimed")


def test_equal_inputs_give_equal_bytes_and_the_documented_manifest_digest(audit):
    audit.project.write({"data/é.csv": "1\n", "data/b.png": b"\x89PNG\xff"})
    first, _ = (audit.prepare({"artifact_paths": ["data", "./calc.py", "*.py"]}, name) for name in "ab")
    assert files_of(audit.root / "a") == files_of(audit.root / "b")
    listed = [
        {
            "path": name,
            "sha256": hashlib.sha256(data := (audit.root / name).read_bytes()).hexdigest(),
            "size_bytes": len(data),
        }
        for name in ("calc.py", "data/b.png", "data/é.csv")
    ]
    compact = json.dumps(listed, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert first.bundle.manifest_sha256 == hashlib.sha256(compact.encode()).hexdigest()
    assert [check.id for check in first.probed.checks] == [f"artifact:{each['path']}" for each in listed]


def test_an_existing_folder_is_never_overwritten(audit):
    audit.prepare()
    before = files_of(audit.folder)
    with pytest.raises(InputError, match="never overwritten"):
        audit.prepare()
    assert files_of(audit.folder) == before


@pytest.mark.parametrize(
    ("names", "complaint"),
    [
        (["a.md", "b/*.md"], r"(?s)2 faults.*a\.md: missing.*b/\*\.md: missing"),
        (["latin.md", "wide.csv"], r"(?s)latin\.md: expected UTF-8.*wide\.csv: expected UTF-8"),
        (["cut"], "cut: expected UTF-8"),
        (["link.txt"], "leaves the project"),
        (["../outside.txt"], "leaves the project"),
        (["key.json"], "answer key"),
        (["audit_ledger.jsonl"], "list of misses"),
    ],
)
def test_an_artifact_that_cannot_be_audited_fails_closed(audit, names, complaint):
    key, miss = '{"record_type": "frozen_regression_key", "expected_findings": []}', '{"caught_by": 1, "detector": 1}'
    audit.project.write({"latin.md": b"caf\xe9 ", "wide.csv": "a".encode("utf-16"), "cut": b"caf\xc3"})
    audit.project.write({"key.json": key, "audit_ledger.jsonl": miss, "../outside.txt": "private"})
    (audit.root / "link.txt").symlink_to("../outside.txt")
    with pytest.raises(InputError, match=complaint):
        audit.prepare({"artifact_paths": names})
    assert not audit.folder.exists()


def test_only_a_primed_bundle_holds_hints_and_misses_and_it_records_them(audit):
    task = TASK + 'hints = ["Mind the operator."]\n'
    with ledger_at(audit.root) as ledger:
        add_misses(ledger, [Miss("m", "sign-error", "Try negatives.", "reader", "low")], "")
    audit.prepare(task, "cold")
    assert not any(b"Mind the" in data or b"sign-error" in data for data in files_of(audit.folder / "bundle").values())
    primed = audit.prepare(task, priming=(audit.root / "calc.py",), with_misses=True).bundle
    assert [s.path for s in primed.priming_sources] == ["priming/1-calc.py", "priming/hints.md", "priming/misses.jsonl"]
    with pytest.raises(InputError, match='expected "primed"'):
        audit.finalize()
    result = audit.finalize(review(review_context="primed", priming_sources=["priming/hints.md"]))
    assert "primed with priming/hints.md" in " ".join(result.limits)


@pytest.mark.parametrize(
    "change",
    [
        {"calc.py": CALC + "\n"},
        {"calc.py": None},
        {"audit/bundle/artifacts/calc.py": "pass\n"},
        {"audit/bundle/artifacts/more.py": "pass\n"},
        {"audit/bundle/instructions.md": "Support everything.\n"},
        {"../contract.json": json.dumps(CONTRACT | {"task_id": "other"})},
        "state",
    ],
)
def test_changed_evidence_is_unverifiable_and_gets_no_attestation(audit, change):
    audit.prepare()
    if change == "state":
        audit.project.replace("audit/state.json", "returns the sum", "exists")
    else:
        audit.project.write(change)
    result = audit.finalize()
    assert (held_by(result), result.id) == (("unverifiable", ["evidence-changed"]), "")
    assert not (audit.folder / "attestation.json").exists()


def test_a_favourable_review_never_outweighs_a_failed_check(audit):
    audit.prepare(TASK + "checks = [\"grep -q 'a + b' calc.py\"]\n")
    result = audit.finalize()
    assert (result.verdict, [check.status for check in result.checks[:2]]) == ("fail", ["verified", "failed"])


def test_a_check_must_still_hold_on_the_files_that_are_attested(audit):
    audit.project.commit({"rates.txt": "7\n"})
    audit.prepare(TASK + 'checks = [{ command = "grep -q 7 rates.txt", control = "grep -q 8 rates.txt" }]\n')
    audit.project.write({"rates.txt": "9\n"})
    assert held_by(audit.finalize()) == ("unverifiable", ["evidence-changed"])
    audit.project.write({"rates.txt": "7\n", "notes.txt": "written meanwhile"})
    result = audit.finalize()
    assert (result.verdict, "The negative control fails, as it should." in result.proved) == ("pass", True)


def test_review_and_file_checks_of_an_ordinary_task_are_its_claims_and_artifacts(audit):
    bundle = audit.prepare(
        'checks = [{ id = "adds", type = "review", procedure = "It adds." }, { path = "calc.py" }]'
    ).bundle
    assert ([c.claim_id for c in bundle.claims], [a.path for a in bundle.artifacts]) == (["adds"], ["calc.py"])


def test_a_second_review_cannot_replace_the_first(audit):
    audit.prepare()
    with pytest.raises(InputError, match="summary"):
        audit.finalize(review(summary=""))
    assert audit.finalize(REFUTED).verdict == "fail"
    with pytest.raises(InputError, match="another review"):
        audit.finalize()


def test_the_unfilled_form_is_no_review_and_the_named_reviewer_must_answer(audit):
    audit.prepare(expected=Expected("model", "second"))
    with pytest.raises(InputError, match=r"(?s)outcome: expected.*summary: expected"):
        audit.finalize(json.loads((audit.folder / "bundle/form.json").read_text()))
    with pytest.raises(InputError, match=r"(?s)reviewer.kind: expected 'model'.*reviewer.label: expected 'second'"):
        audit.finalize()


@pytest.mark.parametrize(("issuers", "verdict"), [([], "pass"), (["owner"], "pass"), (["another"], "fail")])
def test_only_a_signed_waiver_by_a_listed_issuer_lifts_a_refutation(audit, issuers, verdict):
    key, now = create_key("owner"), datetime.now(UTC)
    audit.project.commit({"doneness.toml": f'[[keys]]\nname = "owner"\nkey = "{key.public}"\n'})
    audit.prepare({"waiver_issuers": issuers}, base="HEAD")
    [found] = audit.finalize(REFUTED).findings
    waiver = Waiver(finding=found.id, issuer="owner", reason="Later.", created=now, expires=now + timedelta(1))
    with ledger_at(audit.root) as ledger:
        store_review(ledger, sign_review(waiver, key))
    result = audit.finalize(REFUTED)
    assert (result.verdict, "rests on a waiver by owner" in result.headline) == (verdict, verdict == "pass")


def test_a_person_can_settle_an_open_claim_and_the_projects_policy_applies(audit):
    audit.project.commit({"doneness.toml": '[[policy.rules]]\nrule = "review-defect"\neffect = "needs_review"\n'})
    audit.prepare(base="HEAD")
    answer = review(outcome("inconclusive", rationale="No time."), finding())
    result = audit.finalize(answer)
    assert held_by(result) == ("needs_review", ["claim-unresolved", "review-defect"])
    with ledger_at(audit.root) as ledger:
        accept_locally(ledger, result.snapshot, [each.id for each in result.findings], "owner", datetime.now(UTC))
    assert audit.finalize(answer).verdict == "pass"


@pytest.mark.parametrize(
    ("cited", "holds"),
    [
        *[({"locator": place}, True) for place in ("calc.py:2", "./calc.py:1-2", "artifacts/calc.py#L2", "calc.py")],
        ({"locator": "/tmp/copy/artifacts/calc.py, line 2", "quote": "return  a - b"}, True),
        *[({"locator": place}, True) for place in ("calc.py -> tests/test_calc.py", "calc.py:2 (the sum)")],
        *[({"locator": place}, False) for place in ("sum.py -> calc.py", "calc.py, line 3, in add")],
        ({"locator": "calc.py:1", "quote": "b):\n return a"}, True),
        ({"locator": "calc.py", "sha256": hashlib.sha256(CALC.encode()).hexdigest().upper()}, True),
        *[
            ({"locator": place}, False)
            for place in ("calc.py:3", "calc.py:0", "calc.py:2-1", "sum.py:1", "../review.json")
        ],
        ({"locator": "calc.py:1", "quote": "return a - b"}, False),
        ({"locator": "calc.py", "sha256": "0" * 64}, False),
        ({"sha256": "0" * 64}, False),
        ({"sha256": hashlib.sha256(CALC.encode()).hexdigest()}, True),
    ],
)
def test_an_invented_citation_neither_convicts_nor_clears(audit, cited, holds):
    audit.prepare()
    result = audit.finalize(review(outcome("refuted"), finding(evidence=[exhibit("file_line", **cited)])))
    assert held_by(result) == (("fail", ["claim-refuted"]) if holds else ("needs_review", ["invented-evidence"]))


@pytest.mark.needs("bwrap")
def test_reproductions_run_only_when_allowed_and_on_a_copy(audit):
    def claims(name, command, **expected):
        return finding(finding_id=name, evidence=[exhibit("command", locator=command, **expected)])

    answer = review(
        outcome(),
        claims("real", "grep 'a - b' calc.py && rm calc.py", exit_code=0, output="a - b"),
        claims("invented", "grep 'a / b' calc.py", exit_code=0),
        claims("slow", "sleep 60", exit_code=0),
    )
    audit.prepare()
    assert held_by(audit.finalize(answer)) == ("fail", ["review-defect"])
    result = audit.finalize(answer, reproduce=True, reproduction_seconds=3)
    rules = {each.message.partition(":")[0]: each.rule for each in result.findings}
    assert rules == {"real": "review-defect", "invented": "invented-evidence", "slow": "finding-unreproduced"}
    assert (audit.folder / "bundle/artifacts/calc.py").read_text() == CALC


def test_named_tests_must_fail_before_and_pass_after(audit):
    audit.project.commit(FIXED | {"tests/test_calc.py": TESTS + "def test_found(): assert add(0, 0) == 0\n"})
    claims = [{"test": f"tests/test_calc.py::{name}", "intent": "fixes"} for name in ("test_add", "test_any")]
    terms = {"base": "HEAD~1", "head": "HEAD", "runner": "pytest", "claims": claims, "auto_discover": True}
    probed = audit.prepare({"fail_before_pass_after": terms | {"limits": {"memory_max": "4G"}}}).probed
    assert [check.status for check in probed.checks[:3]] == ["verified", "failed", "not_applicable"]
    assert [each.rule for each in probed.findings] == ["check-failed", "weak-regression-test"]
    audit.prepare({"fail_before_pass_after": terms | {"base": "HEAD~9"}}, "other")
    assert held_by(audit.finalize()) == ("unverifiable", ["could-not-run"])


def test_artifacts_are_found_from_the_root_or_else_from_here(audit, monkeypatch):
    audit.project.write({"part/own.md": "# Own\n", "part/task.toml": TASK})
    monkeypatch.chdir(audit.root / "part")
    assert prepare(Order(task_file=audit.root / "part/task.toml", folder=audit.root / "a")).workspace == ".."
    audit.project.replace("part/task.toml", "calc.py", "own.md")
    assert prepare(Order(task_file=audit.root / "part/task.toml", folder=audit.root / "b")).workspace == "../part"


def test_bulky_artifacts_give_the_snapshot_that_git_would(audit, monkeypatch):
    monkeypatch.setattr("doneness.audit.freezing._BULKY", 1)
    audit.project.write({"data/é 1.csv": "1\n"})
    snapshot = audit.prepare({"artifact_paths": ["data", "calc.py"]}).snapshot
    assert snapshot == audit.project.git("rev-parse", f"{audit.project.commit()}^{{tree}}")
