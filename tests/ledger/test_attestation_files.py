"""Attestations, keys and upkeep, each in this process."""

import json
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from msgspec.structs import replace

from doneness.errors import InputError, RefusedError
from doneness.ledger import documents, keys
from doneness.ledger.attestation import (
    PAYLOAD_TYPE,
    AlteredError,
    head_of,
    issued_by,
    open_attestation,
    write_attestation,
)
from doneness.ledger.attested import attested_result
from doneness.ledger.chain import ledger_exists, open_ledger
from doneness.ledger.reviews import (
    accept_locally,
    export_review,
    import_review,
    objection_to,
    open_review,
    sign_review,
    standing_reviews,
    store_review,
)
from doneness.ledger.upkeep import check_chain, collect_garbage, count_entries, export_entries, parse_head
from doneness.ledger.verdicts import latest_result, load_result, record_result
from doneness.model.digest import digest
from doneness.model.entry import Draft, Head
from doneness.model.review import LOCAL_ACCEPT, Approval, Waiver
from doneness.model.settings import TrustedKey
from doneness.store.database import StoreError
from tests.results import CHECK, finding, result

OWN = ("out/attestation.json", "out/report.md")
NOW = datetime.now(UTC)
TOMORROW = NOW + timedelta(1)


@pytest.fixture
def book(tmp_path):
    with open_ledger(tmp_path / "state") as opened:
        yield opened


@pytest.fixture
def attest(book, tmp_path):
    def write(left_out=(), **fields):
        write_attestation(book, record_result(book, result(**fields)), tmp_path / "a.json", left_out)
        return (tmp_path / "a.json").read_bytes()

    return write


def forged(data, old, new):
    """Edited by someone who knows how the digest is made."""
    document = json.loads(
        data.replace(old.encode(), new.encode(), 1),
        parse_float=lambda text: int(float(text)) if float(text).is_integer() else float(text),
    )
    document["predicate"]["digest"] = ""
    document["predicate"]["digest"] = digest(document)
    return json.dumps(document).encode()


def test_an_attestation_is_known_to_the_ledger_that_issued_it_and_to_no_other(book, attest, tmp_path):
    data = attest(OWN)
    attestation = open_attestation(data.replace(b"2.0", b"2"))
    assert (issued_by(book, attestation), attestation.statement.predicate.left_out) == (True, OWN)
    assert attestation.statement.predicate.ledger.first == book.between(1, 1)[0].hash
    assert head_of(tmp_path / "a.json").seq == book.head().seq - 1
    with open_ledger(tmp_path / "other") as other:
        record_result(other, result(branch="another"))
        assert issued_by(other, attestation) is False
    record_result(book, result())
    for old in ("Round to cents", attestation.result.id, attestation.statement.predicate.ledger.first):
        with pytest.raises(AlteredError, match="never issued"):
            issued_by(book, open_attestation(forged(data, old, "0000")))


def test_a_shared_ledger_knows_its_attestations_under_any_project_name(tmp_path, monkeypatch):
    assert not ledger_exists(tmp_path / "a")
    monkeypatch.setenv("DONENESS_DB", str(tmp_path / "shared.db"))
    assert ledger_exists(tmp_path / "a")
    with open_ledger(tmp_path / "a") as ours, open_ledger(tmp_path / "b") as theirs:
        statement = write_attestation(ours, record_result(ours, result()), tmp_path / "a.json", ())
        data = (tmp_path / "a.json").read_bytes()
        assert issued_by(theirs, open_attestation(data))
        with pytest.raises(AlteredError):
            issued_by(theirs, open_attestation(forged(data, statement.predicate.ledger.first, "")))
        theirs.append("note", "", "", {}, output="ours")
        assert [count_entries(theirs, **scope).entries for scope in ({}, {"all_projects": True})] == [1, 5]
        assert (collect_garbage(theirs, TOMORROW).outputs, count_entries(ours).output_bytes) == (1, 21)
        accept_locally(ours, "s", [], "someone", NOW)
        assert [len(standing_reviews(each, "s", [], [], NOW).approvals) for each in (ours, theirs)] == [1, 0]
        ours.database.execute("DELETE FROM outputs")
        assert "no gc dropped it" in check_chain(ours).problems[0]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"gitTree": "5', '"gitTree": "6', "subject is not"),
        ('"verdict": "pass"', '"verdict": "fail"', "checks and findings give pass"),
        ('"out/report.md"', '"src/auth.py"', "other than its own"),
        ('"a waiver"', f'"{LOCAL_ACCEPT}"', "rests on a local accept"),
        ('"_type"', '"kind"', "not a well-formed"),
    ],
)
def test_an_attestation_must_agree_with_itself(attest, tmp_path, old, new, complaint):
    data = attest(OWN, findings=(finding(cleared_by="a waiver"), finding("advisory")))
    with pytest.raises(AlteredError, match=complaint):
        open_attestation(forged(data, old, new))
    (tmp_path / "a.json").write_bytes(data.replace(b"1.5", b"1.25"))
    with pytest.raises(AlteredError, match="is altered: its contents do not match"):
        head_of(tmp_path / "a.json")


@pytest.mark.parametrize("folder", ["/out", "../out", "other"])
def test_an_attestation_leaves_out_only_itself(attest, folder):
    with pytest.raises(ValueError, match="only its own"):
        attest([f"{folder}/attestation.json", f"{folder.replace('other', 'out')}/report.md"])


def test_a_local_accept_is_attested_as_open(attest):
    assert open_attestation(attest(findings=(finding(cleared_by=LOCAL_ACCEPT),))).result.verdict == "needs_review"


@pytest.mark.parametrize(
    ("fields", "runner", "complaint"),
    [
        ({}, True, None),
        ({}, False, "not signed by a runner"),
        *(
            ({name: "0"}, True, f"another {name.split('_')[0]};")
            for name in ("snapshot", "base", "task_digest", "policy_digest")
        ),
        *((fields, True, "base was guessed") for fields in ({"base": None}, {"base_guessed": True})),
        ({"cached": True}, True, "cache"),
        ({"local_settings": True}, True, "local settings"),
    ],
)
def test_a_runners_signature_counts_only_for_the_very_same_question(attest, fields, runner, complaint):
    key, ours = keys.create_key("ci"), result()
    data = attest(checks=(CHECK, replace(CHECK, type="human", evidence="human")), **fields)
    signed = open_attestation(msgspec.json.encode(key.seal(PAYLOAD_TYPE, data)))
    trusted = [TrustedKey("other", "00", True), TrustedKey("ci", key.public.upper(), runner)]
    asked = {name: getattr(ours, name) for name in ("snapshot", "base", "task_digest", "policy_digest")}
    if complaint is None:
        assert [check.evidence for check in attested_result(signed, trusted, **asked).checks] == ["attested", "human"]
        return
    with pytest.raises(RefusedError, match=complaint):
        attested_result(signed, trusted, **asked)


def test_a_signature_covers_the_payload_and_its_type(attest):
    key, data = keys.create_key("ci"), attest()
    for envelope in (key.seal("text/plain", data), replace(key.seal(PAYLOAD_TYPE, data), payload=data + b" ")):
        with pytest.raises(AlteredError, match="signature"):
            open_attestation(msgspec.json.encode(envelope))


def test_a_key_is_found_by_name_path_or_variable_and_only_its_owner_can_read_it(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no key to sign with"):
        keys.load_key()
    first = keys.create_key("first")
    assert [path.stat().st_mode & 0o777 for path in (first.path, first.path.parent)] == [0o600, 0o700]
    monkeypatch.chdir(tmp_path)
    for name in ("copy.pem", "copy"):
        (tmp_path / name).write_bytes(first.path.read_bytes())
    assert {keys.load_key(name).public for name in (None, "first", "copy.pem", "./copy")} == {first.public}
    second = keys.create_key("second")
    (tmp_path / "copy").write_text("not a key")
    for name, complaint in (
        (None, "several keys"),
        ("third", "no key"),
        ("a*", "cannot name"),
        ("./copy", "not an unenc"),
    ):
        with pytest.raises(InputError, match=complaint):
            keys.load_key(name)
    monkeypatch.setenv(keys.KEY_VARIABLE, second.path.read_text())
    assert (keys.load_key().public, keys.load_key("first").public) == (second.public, first.public)


def test_a_document_is_a_file_within_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "LARGEST_ATTESTATION", 1 << 20)
    (tmp_path / "full").write_bytes(bytes(2**20))
    (tmp_path / "over").write_bytes(bytes(2**20 + 1))
    assert len(documents.read_document(tmp_path / "full")) == 2**20
    for name, complaint in (("over", "larger than 1 MB"), ("absent", "not a file"), (".", "not a file")):
        with pytest.raises(InputError, match=complaint):
            documents.read_document(tmp_path / name)


def test_reviews_travel_as_files_and_a_bad_one_is_refused(book, tmp_path):
    key, path = keys.create_key("owner"), tmp_path / "review.json"
    waiver = Waiver(finding="f", issuer="owner", reason="Later.", created=NOW, expires=TOMORROW)
    for bad, complaint in ((replace(waiver, reason=" "), "needs a reason"), (replace(waiver, expires=NOW), "expired")):
        with pytest.raises(InputError, match=complaint):
            sign_review(bad, key)
    entry = store_review(book, sign_review(waiver, key))
    export_review(entry, path)
    assert import_review(book, path) == entry
    trusted = [TrustedKey("owner", key.public)]
    assert [len(standing_reviews(book, "s", trusted, [], now).waivers) for now in (NOW, TOMORROW)] == [1, 0]
    with pytest.raises(InputError, match="only a signed"):
        export_review(accept_locally(book, "s", [], "owner", NOW), path)
    assert book.latest(kind="accept").read(Approval).local
    path.write_text("{}")
    with pytest.raises(InputError, match="not a signed"):
        import_review(book, path)
    assert open_review(key.seal("text/plain", msgspec.json.encode(waiver))) is None
    with pytest.raises(InputError, match="not an intact"):
        store_review(book, replace(sign_review(waiver, key), payload=msgspec.json.encode(replace(waiver, finding="g"))))


def test_a_key_counts_under_any_of_its_names_unless_one_is_a_runners():
    key = keys.create_key("owner")
    waiver = Waiver(finding="f", issuer="owner", reason="Later.", created=NOW, expires=TOMORROW)
    envelope, own = sign_review(waiver, key), TrustedKey("owner", key.public)
    assert objection_to(waiver, envelope, [own, TrustedKey("alias", key.public)], []) == ""
    assert "a runner's" in objection_to(waiver, envelope, [own, TrustedKey("ci", key.public, True)], [])
    assert "signature is wrong" in objection_to(waiver, replace(envelope, payload=b"{}"), [own], [])


def test_a_rejection_outranks_an_approval_of_the_same_moment(book):
    key = keys.create_key("owner")
    for decision in ("approve", "reject"):
        word = Approval(decision=decision, person="owner", snapshot="s", findings=(), created=NOW)
        store_review(book, sign_review(word, key))
    [approval] = standing_reviews(book, "s", [TrustedKey("owner", key.public)], [], NOW).approvals
    assert approval.decision == "reject"


def test_an_id_names_exactly_one_entry(book):
    entries = book.append_all([Draft("note", "x" * 700, "", n) for n in range(2)])
    assert (book.find(entries[0].id.upper()), len(entries[0].subject)) == (entries[0], 600)
    book.database.execute("UPDATE entries SET hash = 'abcd' || seq")
    for prefix, complaint in (("abc", "not a ledger id"), ("abce", "no ledger entry"), ("abcd", "several")):
        with pytest.raises(InputError, match=complaint):
            book.find(prefix)
    with pytest.raises(TypeError, match="no column"):
        book.entries(colour="red")


@pytest.mark.parametrize("damage", ["DELETE FROM head", "UPDATE head SET seq = 'x'"])
def test_a_lost_head_is_an_error(book, damage):
    book.database.execute(damage)
    with pytest.raises(StoreError, match="lost its head"):
        book.head()


def test_a_ledger_is_closed_after_use_and_one_from_the_future_is_refused(tmp_path, monkeypatch):
    with open_ledger(tmp_path) as ledger:
        assert ledger_exists(tmp_path)
    with pytest.raises(StoreError):
        ledger.head()
    monkeypatch.setattr("doneness.ledger.chain.MIGRATIONS", [])
    with pytest.raises(InputError):
        open_ledger(tmp_path)


@pytest.mark.parametrize(
    ("filters", "index"),
    [
        ({"kind": "k", "snapshot": "s"}, "by_snapshot"),
        ({"kind": "k"}, "by_kind ("),
        ({"kind": "k", "since": NOW}, "by_kind_and_time"),
        ({"task": "t", "since": NOW}, "by_task"),
    ],
)
def test_a_query_uses_its_best_index_and_needs_no_sorting(book, monkeypatch, filters, index):
    query, plans = book.database.query, []
    monkeypatch.setattr(
        book,
        "_select",
        lambda where, given: plans.extend(query(f"EXPLAIN QUERY PLAN SELECT * FROM entries WHERE {where}", given)),
    )
    book.entries(**filters)
    assert [index in plan[-1] for plan in plans] == [True]


def test_the_ledger_is_counted_exported_and_thinned(book):
    assert (count_entries(book).output_bytes, count_entries(book).first, collect_garbage(book, TOMORROW).bytes) == (
        0,
        None,
        0,
    )
    first = record_result(book, result())
    record_result(book, result(findings=(finding(),), snapshot="6" * 40))
    stats, entries = count_entries(book), list(export_entries(book))
    assert (stats.entries, stats.kinds["run"], stats.verdicts) == (7, 2, {"needs_review": 1, "pass": 1})
    assert (stats.first, stats.last, stats.output_bytes) == (entries[0]["at"], entries[-1]["at"], 42)
    assert [entry["seq"] for entry in entries if entry["output"]] == [3, 6]
    assert (latest_result(book, first.snapshot), latest_result(book, "none")) == (first, None)
    assert (entries[0]["subject"], entries[0]["task"]) == ("topic", "T1")
    with pytest.raises(InputError, match="not a verdict"):
        load_result(book, book.append("note", "", "", 0).id)
    assert collect_garbage(book, NOW - timedelta(1)).through == 0
    assert (collect_garbage(book, TOMORROW, dry_run=True).bytes, count_entries(book).output_bytes) == (42, 42)
    assert (collect_garbage(book, TOMORROW).through, check_chain(book).intact) == (6, True)


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        ("UPDATE outputs SET data = 'x' WHERE seq = 1", "the output of entry 1 was altered"),
        ("INSERT INTO outputs VALUES (9, 'x')", "output 9 belongs to no entry"),
        ("UPDATE head SET seq = 2", "entry 3 lies beyond the recorded head"),
        ("UPDATE head SET hash = 'x'", "entry 3 is not the one that a head recorded"),
        ("DELETE FROM entries WHERE seq = 2", "entries are missing before entry 3"),
        ("DELETE FROM entries WHERE seq = 3", "the chain ends at entry 2, but once reached entry 3"),
        ("relink", "entry 2 does not follow from the one before it"),
    ],
)
def test_each_kind_of_damage_is_named(book, damage, problem):
    first, *_ = book.append_all([Draft("note", "", "", n, output="kept") for n in range(3)])
    assert [entry["output"] for entry in export_entries(book)] == ["kept"] * 3
    if damage == "relink":
        damage = f"UPDATE entries SET body = '9', hash = '{replace(first, body='9').computed_hash()}' WHERE seq = 1"
    book.database.execute(damage)
    assert check_chain(book).problems[0].startswith(problem)


def test_a_head_is_a_position_and_a_hash():
    assert parse_head(f" {'9' * 18}:{'A' * 64} ") == Head(10**18 - 1, "a" * 64)
    for text in (f"x:{'a' * 64}", f"{'9' * 19}:{'a' * 64}", "1:abc"):
        with pytest.raises(InputError, match="not a head"):
            parse_head(text)
