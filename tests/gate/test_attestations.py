import base64
import copy
import hashlib
import json
import runpy
import shutil
from pathlib import Path

import jsonschema
import pytest
from msgspec.structs import replace
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

from doneness.errors import RefusedError
from doneness.gate.checking import check_attestation
from doneness.gate.signing import sign_attestation
from doneness.ledger.attestation import open_attestation, write_attestation
from doneness.ledger.attested import attested_result
from doneness.ledger.chain import open_ledger
from doneness.ledger.keys import KEY_VARIABLE, create_key, load_key
from doneness.ledger.verdicts import record_result
from doneness.model.digest import digest
from doneness.model.review import LOCAL_ACCEPT
from doneness.model.settings import TrustedKey
from doneness.model.task import Check, Task
from doneness.repo.repository import find_repository
from doneness.repo.snapshot import take_snapshot
from tests.results import finding, result
from tests.support import Project

OWN = ("out/attestation.json", "out/report.md")
SCHEMAS = Path(__file__).parents[2] / "schemas"


def trusting(key):
    return {"doneness.toml": f'[[keys]]\nname = "ci"\nkey = "{key.public}"\nrunner = true\n'}


@pytest.fixture
def key():
    return create_key("ci")


@pytest.fixture
def repo(project, key):
    project.commit({"app.py": "one = 1\n", **trusting(key)})
    project.git("checkout", "-q", "-b", "topic")
    project.write({"app.py": "one = 1.0\n"})
    return find_repository(project.root)


def attest(repo, key=None, **fields):
    usual = {"base": repo.find("main"), "head": repo.head(), "snapshot": take_snapshot(repo, OWN), "sandboxed": True}
    path = repo.root / OWN[0]
    with open_ledger(repo.state_dir) as ledger:
        write_attestation(ledger, record_result(ledger, result(**usual | fields)), path, OWN)
    (repo.root / OWN[1]).write_text(f"# Report on {usual['snapshot']}\n")
    if key:
        sign_attestation(repo, path, key)
    return path


def clone(project):
    project.git("clone", "-q", "--no-local", ".", "../clone")
    other = Project(project.root.parent / "clone")
    return other, find_repository(other.root)


def alterations(value):
    """Copies with each field, at any depth, changed, removed or joined by another."""
    if not isinstance(value, dict | list):
        yield value + "x" if isinstance(value, str) else not value if isinstance(value, bool) else (value or 0) + 1
        return
    yield value | {"extra": 1} if isinstance(value, dict) else [*value, "extra"]
    for place in value if isinstance(value, dict) else range(len(value)):
        without = copy.copy(value)
        del without[place]
        yield without
        for inner in alterations(value[place]):
            changed = copy.copy(value)
            changed[place] = inner
            yield changed


def reseal(path, edit):
    statement = json.loads(
        path.read_text(), parse_float=lambda text: float(text) if float(text) % 1 else int(float(text))
    )
    edit(statement["predicate"])
    statement["predicate"]["digest"] = ""
    statement["predicate"]["digest"] = digest(statement)
    path.write_text(json.dumps(statement))


def test_a_change_to_any_field_is_detected_signed_or_not(repo, key):
    path = attest(repo, findings=(finding(),))
    statement = json.loads(path.read_text())
    sign_attestation(repo, path, key)
    envelope = json.loads(path.read_text())
    assert check_attestation(repo, path, base="main").status == "intact"
    statements = list(alterations(statement))
    payloads = [base64.b64encode(json.dumps(each).encode()).decode() for each in statements]
    assert len(statements) > 150
    # DSSE lets a signature carry other fields, such as a certificate.
    extended = envelope | {"signatures": [envelope["signatures"][0] | {"extra": 1}]}
    envelopes = [each for each in alterations(envelope) if each != extended]
    for document in [*statements, *envelopes, *(envelope | {"payload": each} for each in payloads)]:
        path.write_text(json.dumps(document))
        assert check_attestation(repo, path, base="main").status == "altered", document


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (lambda predicate: predicate["result"].update(verdict="pass", action="advance"), "findings give fail"),
        (lambda predicate: predicate["result"].update(verdict="pass", action="advance", findings=[]), "never issued"),
        (lambda predicate: predicate["left_out"].append("app.py"), "other than its own"),
    ],
)
def test_a_forger_who_mends_the_digest_is_still_caught(repo, edit, why):
    path = attest(repo, findings=(finding("fail"),))
    reseal(path, edit)
    assert why in check_attestation(repo, path).reasons[0]


def test_another_tool_may_add_its_signature_and_use_url_safe_base64(repo, key):
    path = attest(repo, key, limits=("???>>>" * 3,))
    envelope = json.loads(path.read_text())
    url_safe = base64.urlsafe_b64encode(base64.b64decode(envelope["payload"])).decode()
    assert url_safe != envelope["payload"]
    theirs = [{"sig": "AAAA", "cert": "theirs"}, {"keyid": "ab" * 32, "sig": "AA-_"}]
    path.write_text(json.dumps(envelope | {"payload": url_safe, "signatures": theirs + envelope["signatures"]}))
    assert check_attestation(repo, path, base="main").status == "intact"
    path.write_text(json.dumps(envelope | {"signatures": theirs}))
    assert check_attestation(repo, path, base="main").status == "altered"


def test_saving_it_again_with_another_tool_alters_nothing(repo):
    path = attest(repo)
    text = json.dumps(json.loads(path.read_text()), indent=8, sort_keys=True).replace(": 2.0,", ": 2,")
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert check_attestation(repo, path).ok


def test_it_holds_once_the_files_are_committed_with_or_without_it(project, repo, tmp_path):
    path = attest(repo)
    assert check_attestation(repo, Path(shutil.copy(path, tmp_path))).ok
    project.git("commit", "-q", "-am", "work")
    assert check_attestation(repo, path).ok
    project.commit()
    other, cloned = clone(project)
    assert check_attestation(cloned, other.root / OWN[0]).ok
    project.write({"app.py": "two = 2\n"})
    attest(repo)
    project.commit()
    assert check_attestation(repo, path).ok


@pytest.mark.parametrize("name", ["app.py", "out/notes.md", "docs/report.md"])
def test_any_other_file_makes_it_stale(project, repo, name):
    path = attest(repo)
    project.write({name: "changed\n"})
    standing = check_attestation(repo, path)
    assert (standing.ok, standing.status, standing.reasons) == (
        False,
        "stale",
        (f"{name} changed since it was written",),
    )


def test_it_cannot_leave_out_files_where_it_does_not_lie(project, repo, tmp_path):
    moved = attest(repo).replace(tmp_path / "attestation.json")
    assert check_attestation(repo, moved).status == "stale"


def test_the_worker_cannot_choose_a_base_that_trusts_its_own_key(project, repo):
    own_key = create_key("worker")
    own_base = project.commit(trusting(own_key))
    for base, why in [(own_base, "but the work starts from"), (repo.find("main"), "does not list its key")]:
        path = attest(repo, own_key, base=base)
        standing = check_attestation(repo, path, base="main", require_signed=True)
        assert (standing.ok, standing.status, why in standing.reasons[0]) == (False, "untrusted", True)
    project.git("branch", "-f", "main", own_base)
    assert check_attestation(repo, attest(repo, own_key)).status == "untrusted"


def test_a_key_counts_after_the_merge_and_until_it_is_removed(project, repo, key):
    path = attest(repo, key)
    project.git("commit", "-q", "-am", "work")
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert check_attestation(repo, path).signer == "ci"
    project.git("checkout", "-q", "main")
    project.git("rm", "-q", "doneness.toml")
    project.git("commit", "-q", "-m", "revoke")
    project.git("checkout", "-q", "topic")
    assert "has since been removed" in check_attestation(repo, path, base="main").reasons[0]


@pytest.mark.parametrize("separate_job", [False, True])
@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"base_guessed": True}, "guessed"),
        ({"cached": True}, "cache"),
        ({"local_settings": True}, "local settings"),
        ({"sandboxed": False}, "without a sandbox"),
        ({"snapshot": "5" * 40}, "verify again"),
    ],
)
def test_what_the_worker_could_shape_is_never_signed(repo, key, fields, why, separate_job):
    path = attest(repo, **fields)
    with pytest.raises(RefusedError, match=why):
        sign_attestation(repo, path, key, separate_job=separate_job)
    assert "signatures" not in path.read_text()


def test_a_separate_job_signs_what_it_is_handed(project, repo, key, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, key.path.read_text())
    with pytest.raises(RefusedError, match="hides only the keys in"):
        sign_attestation(repo, attest(repo), load_key())
    path = attest(repo, sandboxed=False)
    project.git("commit", "-q", "-am", "work")
    other, _ = clone(project)
    shutil.copytree(path.parent, other.root / "download")
    gate = (
        "attest",
        "check",
        "download/attestation.json",
        "--base",
        "origin/main",
        "--require-signed",
        "--require-pass",
    )
    assert other.doneness(*gate).returncode == 1
    assert "--separate-job" in other.doneness("attest", "sign", "download/attestation.json").stderr
    assert other.doneness("attest", "sign", "download/attestation.json", "--separate-job").returncode == 0
    assert other.json(*gate)["ok"]


def test_a_local_accept_changes_no_attestation(repo):
    standing = check_attestation(repo, attest(repo, findings=(finding(cleared_by=LOCAL_ACCEPT),)), require_pass=True)
    assert (standing.ok, standing.intact, standing.verdict) == (False, True, "needs_review")


def test_a_signed_run_is_evidence_only_for_the_same_question(repo, key):
    attestation = open_attestation(attest(repo, key).read_bytes())
    asked = {name: getattr(attestation.result, name) for name in ("snapshot", "base", "task_digest", "policy_digest")}
    runner = TrustedKey("ci", key.public.upper(), runner=True)
    assert [check.evidence for check in attested_result(attestation, [runner], **asked).checks] == ["attested"]
    for name in asked:
        with pytest.raises(RefusedError, match="about another"):
            attested_result(attestation, [runner], **asked | {name: "other"})
    with pytest.raises(RefusedError, match="not signed by a runner"):
        attested_result(attestation, [replace(runner, runner=False)], **asked)


def test_another_library_verifies_the_envelope_and_both_fit_their_schemas(repo, key):
    document = json.loads(attest(repo, key).read_text())
    jsonschema.validate(document, json.loads((SCHEMAS / "envelope.schema.json").read_text()))
    envelope = Envelope.from_dict(document)
    assert envelope.verify([SSlibKey(key.public, "ed25519", "ed25519", {"public": key.public})], 1)
    jsonschema.validate(json.loads(envelope.payload), json.loads((SCHEMAS / "attestation.schema.json").read_text()))


def test_the_published_schemas_are_those_of_the_types():
    for path, schema in runpy.run_path(str(SCHEMAS / "generate.py"))["schemas"]().items():
        assert json.loads(path.read_text()) == json.loads(json.dumps(schema)), "run: python schemas/generate.py"


def test_asking_for_a_key_twice_keeps_it_and_keeps_it_private(project):
    first, second = (project.json("attest", "key", "reviewer") for _ in range(2))
    assert second == first | {"created": False}
    assert Path(first["path"]).stat().st_mode & 0o777 == 0o600


def test_an_ignored_artifact_that_changes_makes_its_attestation_stale(repo, project):
    project.write({".gitignore": "*.pdf\n", "paper.pdf": "one"})
    artifact = Check("tests", "file", path="paper.pdf", sha256=hashlib.sha256(b"one").hexdigest())
    path = attest(repo, tasks=(Task("T1", checks=(artifact,)),))
    assert check_attestation(repo, path).fresh
    project.write({"paper.pdf": "two"})
    assert check_attestation(repo, path).reasons == ("paper.pdf changed since it was written",)
