import subprocess
import sys
from datetime import date, datetime

import msgspec
import pytest

import doneness
from doneness import api
from tests import logs
from tests.shop import COMMAND, held_by


def test_importing_it_loads_nothing_else():
    script = "import sys; before = {*sys.modules}; import doneness; print({*sys.modules} - before)"
    assert subprocess.check_output([sys.executable, "-P", "-c", script], text=True) == "{'doneness'}\n"


def test_it_offers_the_documented_names_and_no_other():
    assert doneness.__all__ == api.__all__
    assert all(getattr(doneness, name) is getattr(api, name) for name in doneness.__all__)
    assert not hasattr(doneness, "Request")


def test_it_verifies_and_checks_a_folder_that_is_not_the_current_one(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop.start(broken=True).skip_failing_test()
    steps = []
    faked = doneness.verify_work("shop", base="base", cmd=COMMAND, progress=steps.append)
    assert held_by(msgspec.to_builtins(faked)) == ("fail", ["test-silenced"])
    assert steps
    assert "test-silenced" in doneness.render_report(faked, "sarif")

    shop.git("checkout", ".")
    shop.fix()
    result = doneness.verify_work(shop.root, base="base", cmd=COMMAND, out="out")
    assert (tmp_path / "out/report.md").read_text() == doneness.render_report(result)
    assert shop.json("ledger", "show")["id"] == result.id

    def check(**terms):
        return doneness.check_attestation("out/attestation.json", "shop", base="base", require_pass=True, **terms)

    assert check(cmd=COMMAND).ok
    assert not check(cmd="true").ok
    assert not check(require_signed=True).ok
    shop.append("README.md", "More.\n")
    assert (check().ok, check().status) == (False, "stale")


def test_a_cost_report_is_what_the_command_prints(project, monkeypatch):
    monkeypatch.chdir(project.root)
    log = logs.write_lines(project.root / "s.jsonl", [logs.reply("a"), logs.reply("b", time="2026-04-20T12:00:00Z")])
    report = doneness.cost_report(
        log, by="model", since=datetime(2026, 4, 9, 18), until=date(2026, 4, 9), timezone="UTC"
    )
    printed = project.json("cost", log, "--by", "model", "--until", "2026-04-09", "--timezone", "UTC")
    assert report.total.usd == 0.0075
    assert msgspec.json.decode(msgspec.json.encode(report)) == printed


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: doneness.verify_work("nowhere"), "nowhere is not a folder"),
        (lambda: doneness.verify_work(kind="feature"), "choose one of: fix, refactor"),
        (lambda: doneness.verify_work(cmd=" "), "is empty"),
        (lambda: doneness.check_attestation("none.json"), "none.json"),
        (lambda: doneness.cost_report(by="year"), "by cannot be 'year'"),
        (lambda: doneness.render_report(None, "pdf"), "not a format"),
    ],
)
def test_bad_input_raises_one_kind_of_error(call, message, project, monkeypatch):
    monkeypatch.chdir(project.root)
    with pytest.raises(doneness.InputError, match=message):
        call()


@pytest.mark.slow
def test_mypy_sees_the_types(tmp_path):
    script = """import doneness
reveal_type(doneness.verify_work().findings[0].rule)
doneness.cost_report(by="year")
doneness.verify_everything()
"""
    argv = [sys.executable, "-m", "mypy", "--strict", "-c", script]
    said = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, check=False).stdout.splitlines()
    assert said[0].endswith('str"')
    assert [line.rpartition(" ")[2] for line in said if ": error:" in line] == ["[arg-type]", "[attr-defined]"]
