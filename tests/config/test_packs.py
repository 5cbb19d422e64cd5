import pytest

from doneness.config.packs import load_packs
from doneness.errors import InputError
from doneness.judge.risk.assessment import assess_risk
from doneness.model.files import FileChange
from doneness.model.reading import Reading
from doneness.model.settings import Policy


def test_a_mergen_pack_is_read_unchanged(shared):
    packs = load_packs(["packs/ledgerwork"], lambda path: (shared / "peers/examples/mergen" / path).read_bytes())
    for path, level in {"src/Posting_rules.py": "high", "books/2026/a.csv": "high", "src/app.py": "standard"}.items():
        risk, observations = assess_risk([FileChange(path, b"a", b"b")], Reading(), Policy(), packs)
        assert (risk.level, len(observations)) == (level, level == "high")


def test_a_pack_saved_on_windows_is_read():
    [pack] = load_packs([".\\packs\\a.toml"], {"packs/a.toml": b'\xef\xbb\xbfname = "a"\r\nreview = false\r\n'}.get)
    assert (pack.name, pack.review) == ("a", False)


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"name = ",
        b'name = "a"\nlow_risk_paths = ["auth/"]',
        b'name = "a"\nextra_high_trust_paths = "books/"',
        b'name = "a"\nextra_high_trust_paths = ["!auth/"]',
        b'name = "a"\nreview_classes = ["paymnets"]',
        'name = "a"'.encode("utf-16"),
    ],
)
def test_a_malformed_pack_is_an_error_and_never_an_empty_one(text):
    with pytest.raises(InputError, match=r"a\.toml"):
        load_packs(["a.toml"], {"a.toml": text}.get)


@pytest.mark.parametrize(("name", "why"), [("securty", "not a shipped"), ("../a.toml", "outside"), ("/a", "outside")])
def test_a_pack_that_is_missing_or_outside_is_refused(name, why):
    with pytest.raises(InputError, match=why):
        load_packs([name], {}.get)
