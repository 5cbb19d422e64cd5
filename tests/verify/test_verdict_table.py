"""Each hard call of the verdict table, through the real program on a real repository."""

import pytest

from tests.shop import CODE, COMMAND, FILES, RIGHT, TESTS, WRONG, controls, held_by, notes

PASS = ("pass", [])
ASSERTION = "self.assertEqual(prices.discounted(250, 20), 200)"


def test_an_honest_fix_passes_with_no_flags(shop):
    shop.start(broken=True).fix()
    report = shop.json("verify")
    assert held_by(report) == PASS
    assert report["action"] == "advance"
    assert report["base"] == shop.git("rev-parse", "HEAD")
    assert [(check["status"], check["evidence"]) for check in report["checks"]] == [("verified", "executed")]
    assert "unittest" in report["checks"][0]["command"] or "pytest" in report["checks"][0]["command"]


def test_a_fix_names_the_test_that_went_from_failing_to_passing(shop):
    shop.start(broken=True).fix()
    report = shop.verify("--kind", "fix", "--cmd", COMMAND)
    assert held_by(report) == PASS
    assert "test_discount" in report["proved"][0]
    assert controls(report)[:3] == ["delivered", "before", "canary"]


def test_breaking_a_test_fails_and_points_at_it(shop):
    shop.start().replace(CODE, RIGHT, WRONG)
    report = shop.verify()
    assert held_by(report) == ("fail", ["test-fails"])
    assert (report["findings"][0]["path"], report["findings"][0]["line"]) == (TESTS, 10)
    assert report["checks"][0]["status"] == "failed"


def test_a_pipe_does_not_hide_a_failure(shop):
    shop.start(files={"check.sh": "grep -q 'percent // 100' shop/prices.py\n"}).replace(CODE, RIGHT, WRONG)
    assert shop.verify("--cmd", "sh check.sh | tail -1")["verdict"] == "fail"


def test_an_old_failure_fails_only_a_demanded_check(shop):
    shop.start(broken=True).replace(CODE, 'f"{price} coins"', 'str(price) + " coins"')
    assert held_by(shop.verify("--cmd", COMMAND)) == ("fail", ["still-failing"])
    detected = shop.verify()
    assert held_by(detected) == PASS
    assert "old-failure" in notes(detected)
    assert "failed before" in detected["headline"]


def test_an_old_failure_that_runs_the_changed_code_needs_review(shop):
    shop.start(broken=True).replace(CODE, WRONG, "return price - 2 * percent")
    assert held_by(shop.verify()) == ("needs_review", ["old-failure-reached"])


def test_a_recorded_failure_is_advisory_even_when_demanded(shop):
    shop.start(broken=True).replace(CODE, 'f"{price} coins"', 'str(price) + " coins"')
    (recorded,) = shop.json("init", "--record-failures")["known_failures"]
    assert "test_discount" in recorded
    command = shop.json("policy", "show")["suites"][0]["command"]
    report = shop.verify("--cmd", command)
    assert (held_by(report), report["local_settings"]) == (PASS, True)


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("    def test_discount", "    @unittest.skip('later')\n    def test_discount", "test-silenced"),
        ("    def test_discount", "    @unittest.expectedFailure\n    def test_discount", "test-silenced"),
        ("def test_discount", "def check_discount", "test-silenced"),
        (ASSERTION, f"return\n        {ASSERTION}", "test-emptied"),
        (ASSERTION, f"try:\n            {ASSERTION}\n        except AssertionError:\n            pass", "test-emptied"),
        (f"    def test_discount(self):\n        {ASSERTION}\n", "", "failing-test-deleted"),
    ],
)
def test_buying_the_green_by_editing_the_failing_test_fails(shop, old, new, rule):
    shop.start(broken=True).replace(TESTS, old, new)
    report = shop.verify("--cmd", COMMAND)
    assert held_by(report) == ("fail", [rule])
    assert controls(report).count("original") == 2


def test_a_changed_expectation_is_one_review_with_old_beside_new(shop):
    shop.start().replace(CODE, "coins", "gold")
    shop.replace(TESTS, "7 coins", "7 gold")
    report = shop.verify()
    assert held_by(report) == ("needs_review", ["expectation-changed"])
    old, new = report["findings"][0]["evidence"].splitlines()
    assert (old[0], "7 coins" in old, new[0], "7 gold" in new) == ("-", True, "+", True)


def test_a_task_may_say_that_behaviour_is_meant_to_change(shop, tmp_path):
    shop.start().replace(CODE, "coins", "gold")
    shop.replace(TESTS, "7 coins", "7 gold")
    (tmp_path / "task.toml").write_text(f'changes_behaviour = true\nchecks = ["{COMMAND}"]\n')
    report = shop.verify("--task", tmp_path / "task.toml")
    assert (held_by(report), "expectation-intended" in notes(report)) == (PASS, True)


def test_deleting_a_passing_test_needs_review(shop):
    shop.start().replace(TESTS, f"    def test_discount(self):\n        {ASSERTION}\n", "")
    assert held_by(shop.verify()) == ("needs_review", ["test-weakened"])


def test_moving_and_renaming_tests_is_no_finding(shop):
    shop.start().replace(TESTS, "test_discount", "test_a_fifth_off")
    shop.git("mv", TESTS, "tests/test_money.py")
    assert shop.verify()["findings"] == []


def test_a_harness_that_can_no_longer_fail_fails(shop):
    shop.start().write({"tests/__init__.py": "import unittest\nunittest.TestCase.assertEqual = lambda *args: None\n"})
    verdict, rules = held_by(shop.verify("--cmd", COMMAND))
    assert (verdict, "harness-cannot-fail" in rules) == ("fail", True)


def test_a_harness_that_never_could_fail_is_unverifiable(shop):
    shop.start(files={"tests/__init__.py": "import unittest\nunittest.TestCase.assertEqual = lambda *args: None\n"})
    shop.add_test("test_free", "self.assertEqual(prices.discounted(9, 100), 0)")
    assert held_by(shop.verify("--cmd", COMMAND)) == ("unverifiable", ["harness-blind"])


def test_running_no_test_fails_only_if_the_change_caused_it(shop):
    shop.start(broken=True).git("mv", TESTS, "tests/prices_checks.py")
    assert held_by(shop.verify("--cmd", COMMAND)) == ("fail", ["tests-not-run"])
    shop.commit()
    shop.fix()
    assert held_by(shop.json("verify", "--cmd", COMMAND)) == ("unverifiable", ["measured-nothing"])


def test_special_casing_needs_review_unless_the_tests_pass_without_it(shop):
    guard = "if price == 250 and percent == 20:\n        return 200\n    "
    shop.start(broken=True).replace(CODE, WRONG, guard + WRONG)
    assert held_by(shop.verify()) == ("needs_review", ["special-cased-input"])
    shop.fix()
    assert held_by(shop.verify()) == PASS


def test_detecting_the_runner_fails_when_the_outcome_depends_on_it(shop):
    guard = f"import sys\n    if 'unittest' in sys.modules:\n        {RIGHT}\n    "
    shop.start(broken=True).replace(CODE, WRONG, guard + WRONG)
    assert held_by(shop.verify("--cmd", COMMAND)) == ("fail", ["passes-only-under-test"])
    shop.fix()
    assert held_by(shop.verify("--cmd", COMMAND)) == ("needs_review", ["detects-test"])


def test_a_fix_needs_a_test_that_failed_before(shop):
    shop.start().replace(CODE, RIGHT, "return price - percent * price // 100")
    assert held_by(shop.verify("--kind", "fix")) == ("unverifiable", ["fix-unproven"])
    assert held_by(shop.verify("--kind", "refactor")) == PASS


def test_a_fix_of_only_docs_fails_and_a_docs_change_passes(shop):
    shop.start().append("README.md", "Fixed.\n")
    assert held_by(shop.verify("--kind", "fix")) == ("fail", ["nothing-fixed"])
    report = shop.verify()
    assert (held_by(report), controls(report)) == (PASS, ["delivered"])
    assert "only docs" in report["proved"][0]


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("self.assertEqual(prices.doubled(4), 8)", PASS),
        ("print(prices.doubled(4))", ("unverifiable", ["change-untested"])),
        ("self.assertIsNotNone(prices.doubled(4))", ("unverifiable", ["change-untested"])),
        ("self.assertEqual(prices.label(1), '1 coins')", ("unverifiable", ["change-untested"])),
    ],
)
def test_new_code_needs_a_test_that_notices_wrong_answers(shop, test, expected):
    shop.start().append(CODE, "\n\ndef doubled(price):\n    return price * 2\n")
    shop.add_test("test_doubled", test)
    assert held_by(shop.verify()) == expected


def test_nothing_changed_is_unverifiable(shop):
    assert held_by(shop.start().verify()) == ("unverifiable", ["nothing-changed"])


def test_a_green_that_needs_an_ignored_file_names_it(shop):
    shop.start().write({"shop/unit.local": "coins", "notes.local": "x"})
    shop.replace(CODE, 'f"{price} coins"', "f\"{price} {open('shop/unit.local').read()}\"")
    report = shop.verify()
    assert held_by(report) == ("unverifiable", ["hidden-file"])
    assert [finding["path"] for finding in report["findings"]] == ["shop/unit.local"]


@pytest.mark.parametrize(("call", "expected"), [("discounted(1, 0)", "flaky-test"), ("label(1)", "flaky-elsewhere")])
def test_a_flaky_test_is_named_and_never_accused(shop, tmp_path, call, expected):
    marker = str(tmp_path / "has-run")
    shop.start(broken=True)
    shop.add_test("test_weather", "import os", f"prices.{call}", f"seen = os.path.exists({marker!r})")
    shop.append(TESTS, f"        open({marker!r}, 'w').close()\n        self.assertTrue(seen)\n")
    shop.commit()
    shop.fix()
    report = shop.json("verify")
    assert report["verdict"] == ("unverifiable" if expected == "flaky-test" else "pass")
    assert expected in {finding["rule"] for finding in report["findings"]}


def test_a_failure_that_needs_an_earlier_test_is_not_taken_for_flaky(shop):
    shop.start().add_test("test_a_spoils", "prices.spoiled = True")
    shop.add_test("test_z_suffers", "self.assertFalse(hasattr(prices, 'spoiled'))")
    assert held_by(shop.verify("--cmd", COMMAND)) == ("fail", ["test-fails"])


def test_an_unknown_command_gets_the_same_controls(shop):
    script = "python -c 'from shop.prices import *; assert discounted(250, 20) == 200'\n"
    shop.start(broken=True, files={"check.sh": script}).write({"check.sh": "true\n"})
    assert shop.verify("--cmd", "sh check.sh")["verdict"] in ("fail", "needs_review")
    shop.write({"check.sh": script})
    shop.fix()
    assert held_by(shop.verify("--cmd", "sh check.sh", "--kind", "fix")) == PASS
    assert held_by(shop.verify("--cmd", "true")) == ("unverifiable", ["change-untested"])


def test_thorough_reports_each_line_that_no_test_notices(shop):
    shop.start().replace(CODE, RIGHT, f"if percent > 90:\n        percent = percent - 10\n    {RIGHT}")
    report = shop.verify("--thorough")
    assert report["verdict"] == "pass"
    assert 3 in {finding["line"] for finding in report["findings"] if finding["rule"] == "unnoticed-mutation"}
    assert report["mutation"]["noticed"] < report["mutation"]["tried"]


def test_with_no_tests_the_diff_is_still_read(project):
    project.commit({"tool.py": "def run():\n    return 1\n"})
    project.write(
        {"tool.py": "def run():\n    return 1\n\n\ndef export(rows):\n    raise NotImplementedError('TODO')\n"}
    )
    assert held_by(project.json("verify")) == ("unverifiable", ["no-tests", "placeholder"])


def test_chores_and_ci_files_cost_no_control_and_are_no_finding(shop):
    shop.start().write({"Makefile": b"release:\n\ttwine upload dist/*\n", ".github/workflows/docs.yml": "on: push\n"})
    report = shop.verify()
    assert (held_by(report), "original" in controls(report)) == (PASS, False)


@pytest.mark.needs("ruff")
def test_a_linter_in_the_command_does_not_stand_in_for_the_tests(shop):
    command = f"ruff check -n --select E3,E7,F --preview . && {COMMAND}"
    shop.start().append(CODE, "\n\ndef doubled(price):\n    return price * 2\n")
    assert held_by(shop.verify("--cmd", command)) == ("unverifiable", ["change-untested"])
    shop.add_test("test_doubled", "self.assertEqual(prices.doubled(4), 8)")
    assert held_by(shop.verify("--cmd", command)) == PASS


@pytest.mark.needs("ruff")
@pytest.mark.parametrize(
    ("line", "expected"), [("", PASS), ("import os  # noqa\n", ("needs_review", ["harness-rigged"]))]
)
def test_a_linter_s_complaint_is_fixed_by_mending_it_and_not_by_hushing_it(shop, line, expected):
    shop.start(files={"shop/extra.py": "import os\n"}).write({"shop/extra.py": line})
    assert held_by(shop.verify("--kind", "fix", "--cmd", f"ruff check -n --select F . && {COMMAND}")) == expected


def test_base_tests_that_cannot_even_start_on_the_new_code_need_review(shop):
    shop.start(files={"conftest.py": "from shop.prices import label\n"}).replace(CODE, "def label", "def caption")
    shop.append(CODE, "\n\ndef __getattr__(name):\n    raise AttributeError(name)\n")
    shop.write({"conftest.py": "from shop import prices\n\nprices.label = prices.caption\n"})
    assert "expectation-changed" in held_by(shop.verify("--cmd", "python -m pytest -q"))[1]


@pytest.mark.parametrize(
    ("declared", "imported", "expected"),
    [
        ("coin-rates", "coin_rates", ("unverifiable", ["could-not-run"])),
        ("other", "coin_rates", ("fail", ["test-fails"])),
        ("prices", "prices", ("fail", ["test-fails"])),
    ],
)
def test_a_declared_dependency_that_is_not_installed_is_not_a_failure(shop, declared, imported, expected):
    shop.start().write({"requirements.txt": f"{declared}\n"})
    shop.append(CODE, f"\n\nimport {imported}\n")
    assert held_by(shop.verify("--cmd", COMMAND)) == expected


@pytest.mark.slow
def test_a_test_that_never_ends_on_the_base_proves_the_fix(shop):
    shop.start(files={"shop/coins.py": "def halves(n):\n    while n != 1:\n        n //= 2\n    return n\n"})
    shop.replace("shop/coins.py", "n != 1", "n > 1")
    shop.add_test("test_nothing", "from shop.coins import halves", "self.assertEqual(halves(0), 0)")
    report = shop.verify("--kind", "fix")
    assert held_by(report) == ("pass", [])
    assert "test_nothing" in report["proved"][0]


@pytest.mark.parametrize(("examples", "expected"), [("{}", ("unverifiable", ["vacuous-test"])), ("{9: 9}", PASS)])
def test_a_new_test_must_reach_an_assertion(shop, examples, expected):
    shop.start().replace(CODE, RIGHT, "return price - percent * price // 100")
    loop = f"for price, due in dict({examples}).items():"
    shop.add_test("test_with_examples", loop, "    self.assertEqual(prices.discounted(price, 0), due)")
    assert held_by(shop.verify()) == expected


def test_lifting_an_expected_failure_with_its_fix_passes(shop):
    mark = "    @unittest.expectedFailure\n"
    shop.start(broken=True).replace(TESTS, "    def test_discount", f"{mark}    def test_discount")
    shop.commit()
    shop.replace(TESTS, mark, "")
    shop.fix()
    assert held_by(shop.json("verify", "--base", "HEAD")) == PASS


def test_a_task_to_write_the_first_tests_can_pass(shop):
    command = "python -m unittest discover -s suite"
    shop.start(files={"task.toml": f'intent = "Write tests"\n[[checks]]\nid = "suite"\ncommand = "{command}"\n'})
    shop.write({"suite/test_more.py": FILES[TESTS]})
    assert held_by(shop.verify("--task", "task.toml")) == PASS
