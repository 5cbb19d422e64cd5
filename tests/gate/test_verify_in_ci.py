import json
import os
import shutil
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doneness.cli.verify.ci import exit_code
from doneness.errors import InputError
from doneness.model.run import Outcome, Run
from doneness.model.task import Check, Task
from doneness.verify.impacted import impacted_tasks
from doneness.verify.mergen_policy import FILE, mergen_packs
from doneness.verify.shards import merged, split
from tests.shop import CODE, COMMAND, FILES, RIGHT, TESTS, WRONG, Shop, controls, held_by

LOGGED = FILES[TESTS].replace("import unittest", "import os, unittest") + (
    "\n            def setUp(self):\n"
    "                with open(os.environ['TEST_LOG'], 'a') as log:\n"
    "                    print(self.id(), file=log)\n"
)


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_LOG", str(tmp_path / "log"))
    return tmp_path / "log"


def run_shards(shop, *commands):
    for number, command in enumerate(commands, 1):
        options = ["--shard", f"{number}/{len(commands)}", "--save", f"shards/{number}.json"]
        done = shop.doneness("verify", "--base", "base", *options, *(["--shard-cmd", command] if command else []))
        assert done.returncode == 0, done.stderr


def test_shards_run_each_test_once_and_must_be_complete_and_about_these_files(shop, log):
    shop.start(files={TESTS: LOGGED, "tests/test_more.py": LOGGED}).append("README.md", "More.\n")
    run_shards(shop, None, None, None)
    result = shop.verify("--shards", "shards")
    assert (result["verdict"], result["checks"][0]["detail"]) == ("pass", "6 passed")
    assert len(log.read_text().split()) == len(set(log.read_text().split())) == 6
    (shop.root / "shards/2.json").unlink()
    lacking = shop.verify("--shards", "shards")
    assert (lacking["verdict"], "shard 2 of 3 is missing" in lacking["findings"][0]["message"]) == (
        "unverifiable",
        True,
    )
    shop.append("README.md", "Yet more.\n")
    assert "ran on other files" in shop.verify("--shards", "shards")["findings"][0]["message"]


def test_a_shard_that_fell_over_before_its_tests_does_not_pass_for_an_empty_one(shop, monkeypatch):
    conftest = "import os\ndef pytest_configure():\n    assert not os.environ.get('DOWN')\n"
    same = "def test_it():\n    assert open('README.md').read() == '# Shop\\n'\n"
    files = {"conftest.py": conftest, "tests/test_readme.py": same}
    shop.start(files=files).append("README.md", "More.\n")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    for number, down in ((1, ""), (2, "yes")):
        options = ["--shard", f"{number}/2", "--save", f"shards/{number}.json"]
        assert shop.doneness("verify", *options, env=os.environ | {"DOWN": down}).returncode == 0
    assert shop.verify("--shards", "shards")["verdict"] in ("fail", "unverifiable")


def test_a_test_that_the_users_own_split_leaves_out_is_run_at_the_merge(shop):
    shop.start().replace(CODE, RIGHT, WRONG)
    run_shards(shop, f"{COMMAND} -k test_label", f"{COMMAND} -k test_no_discount")
    assert held_by(shop.verify("--shards", "shards")) == ("fail", ["test-fails"])


@given(
    st.dictionaries(st.from_regex(r"[ab]/(test_)?[a-d]\.(py|go|txt)", fullmatch=True), st.integers(0, 99)),
    st.integers(1, 5),
)
def test_a_split_holds_every_file_once(sizes, total):
    assert sorted(path for shard in split(sizes, total) for path in shard) == sorted(sizes)


def test_an_empty_shard_says_nothing_and_a_crashed_one_is_not_hidden():
    green = Run("t", 0, 1, outcomes=(Outcome("a", "passed"),), runners=("pytest",))
    empty = Run("t", 5, 1, runners=("pytest",), measured_nothing=True)
    assert merged("t", [empty, green]).green
    assert merged("t", [empty, empty]).measured_nothing
    assert not merged("t", [green, Run("t", 139, 1, runners=("pytest",), measured_nothing=True, cut_short=True)]).green
    assert merged("t", [green, Run("t", 0, 1)]).cut_short


def test_the_main_branchs_run_stands_in_for_the_base_and_for_nothing_else(shop, log, tmp_path):
    shop.start(broken=True, files={TESTS: LOGGED})
    shop.verify("--save", tmp_path / "main.json")
    shop.append("README.md", "More.\n")
    counts = []
    for options in ([], ["--baseline", tmp_path / "main.json"]):
        log.write_text("")
        result = shop.verify("--no-cache", *options)
        assert (result["verdict"], controls(result)) == ("pass", ["delivered", "delivered", "baseline"])
        counts.append(len(log.read_text().split()))
    assert counts == [5, 4]
    shop.fix()
    shop.git("tag", "-f", "base", shop.commit())
    shop.replace(CODE, RIGHT, WRONG)
    assert held_by(shop.verify("--baseline", tmp_path / "main.json")) == ("fail", ["test-fails"])


def test_a_run_signed_by_a_trusted_runner_is_attested_evidence_for_the_same_question(keyed_shop, tmp_path):
    keyed_shop.commit({"README.md": "More.\n"})
    file = tmp_path / "out/attestation.json"
    keyed_shop.verify("--no-cache", "--out", file.parent)
    other = Shop(tmp_path / "other")
    keyed_shop.git("clone", "-q", ".", str(other.root))
    assert other.verify("--attested", file, "--no-exec")["verdict"] == "unverifiable"
    assert other.doneness("attest", "sign", file, "--key", "runner", "--separate-job").returncode == 0
    result = other.verify("--attested", file)
    assert (result["verdict"], result["checks"][0]["evidence"], result["runs"]) == ("pass", "attested", [])
    asked_otherwise = other.verify("--attested", file, "--cmd", COMMAND)
    assert asked_otherwise["checks"][0]["evidence"] == "executed"
    assert "another task" in asked_otherwise["limits"][0]


def test_reports_are_written_beside_an_out_folder_of_two_files_and_report_only_exits_0(shop, tmp_path):
    shop.start().replace(CODE, RIGHT, WRONG)
    reports = [f"--report={tmp_path}/r/a.{ending}" for ending in ("html", "md", "sarif", "xml")]
    assert shop.doneness("verify", "--out", "out", "--report-only", *reports).returncode == 0
    assert sorted(path.name for path in (shop.root / "out").iterdir()) == ["attestation.json", "report.md"]
    assert json.loads((tmp_path / "r/a.sarif").read_text())["runs"][0]["results"][0]["ruleId"] == "test-fails"
    assert fromstring((tmp_path / "r/a.xml").read_text()).findall(".//failure")
    assert all("test-fails" in (tmp_path / f"r/a.{ending}").read_text() for ending in ("html", "md"))
    assert shop.doneness("verify", "--out", "out", "--fail-on", "fail").returncode == 1


def test_fail_on_names_the_mildest_verdict_that_fails():
    verdicts = ("fail", "unverifiable", "needs_review", "pass")
    codes = [[exit_code(v, mildest) for v in verdicts] for mildest in ("never", *verdicts[:3])]
    assert codes == [[0, 0, 0, 0], [1, 0, 0, 0], [1, 4, 0, 0], [1, 4, 3, 0]]


@pytest.mark.parametrize(
    "options",
    [["--report", "a.pdf"], ["--shard", "3/2", "--save", "s"], ["--shard", "1/2"], ["--shards", "."], ["--impacted"]],
)
def test_a_misused_ci_option_is_bad_input(project, options):
    done = project.doneness("verify", *options)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


@pytest.mark.parametrize(
    ("changed", "expected"),
    [(["a.py"], "ABD"), (["src/c/x.py"], "CD"), (["README.md"], "D"), (["shared.py"], "ABCD"), (["db/x.md"], "BD")],
)
def test_impacted_tasks_are_those_touched_their_dependants_and_those_that_name_no_file(changed, expected):
    tasks = [
        Task("A", checks=(Check("f", "file", path="a.py"), Check("t", tests="tests/test_a.py::test_a"))),
        Task("B", checks=(Check("f", "file", path="b.py"),), after=("A",), forbidden=("db/",)),
        Task("C", checks=(Check("c", command="make c"),), allowed=("src/c/",)),
        Task("D", checks=(Check("c", command="make"),)),
    ]
    assert "".join(task.id for task in impacted_tasks(tasks, changed, ())[0]) == expected


def test_impacted_skips_the_untouched_tasks_and_says_so(shop):
    milestone = f"""
        [[tasks]]
        id = "prices"
        checks = [{{ path = "{CODE}" }}, "{COMMAND}"]
        [[tasks]]
        id = "other"
        checks = [{{ path = "other.py" }}, "false"]
        """
    shop.start(broken=True, files={"tasks.toml": milestone}).fix()
    result = shop.verify("--task", "tasks.toml", "--impacted")
    assert (result["verdict"], {check["task"] for check in result["checks"]}) == ("pass", {"prices"})
    assert "Anything of the 1 task that the change does not touch: other." in result["limits"]


@pytest.mark.parametrize("harness", [{}, {"tests/__init__.py": "import sys\nsys.path.append('.')\n"}])
def test_impacted_runs_only_the_tests_that_are_named_or_near_unless_shared_support_changed(shop, log, harness):
    milestone = f"""
        [[tasks]]
        id = "prices"
        allowed = ["shop/prices.py", "tests/__init__.py"]
        checks = [{{ tests = "{TESTS}" }}]
        [[tasks]]
        id = "other"
        allowed = ["other/"]
        checks = [{{ tests = "tests/test_other.py" }}]
        """
    other = "import os, unittest\nclass Other(unittest.TestCase):\n    def test_far(self):\n"
    other += "        open(os.environ['TEST_LOG'], 'w').close()\n"
    shop.start(broken=True, files={"tasks.toml": milestone, "tests/test_other.py": other}).fix()
    shop.write(harness)
    result = shop.verify("--task", "tasks.toml", "--impacted")
    assert (result["verdict"], log.exists()) == ("pass", bool(harness))
    assert any("no judged task names" in limit for limit in result["limits"]) != bool(harness)
    shop.replace(CODE, RIGHT, WRONG)
    shop.skip_failing_test()
    assert "test-silenced" in held_by(shop.verify("--task", "tasks.toml", "--impacted"))[1]


def test_mergens_settings_come_from_the_base(shop, shared):
    (shop.root / ".specify").mkdir()
    shutil.copy(shared / "peers/examples/mergen/mergen.toml", shop.root / FILE)
    shop.start().write({FILE: None, "books/a.txt": "1\n", "shop/login.py": "tries = 3\n"})
    [finding] = [each for each in shop.verify("--no-exec")["findings"] if each["rule"] == "high-risk-change"]
    assert "Pack security" in shop.doneness("policy", "show").stdout
    assert {"mergen.toml pack: books/a.txt", "authentication: shop/login.py"} <= set(finding["evidence"].split("\n"))


def test_mergens_domain_may_be_a_pack_of_the_project_and_is_never_silently_dropped():
    files = {FILE: b'\xef\xbb\xbfdomain = "books"\r\n', "domains/books/pack.toml": b'name = "books"'}
    assert [pack.name for pack in mergen_packs(files.get)] == ["books"]
    for text in (b"domain = ", b'domain = "absent"', b'[governor]\nextra_high_trust_paths = "a"'):
        with pytest.raises(InputError):
            mergen_packs({FILE: text}.get)
