import sys

import pytest

PYTEST = "python -m pytest -q"
BARE = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
PASSING = "def test_one():\n    assert 1\n"
MIXED = {
    "pytest.ini": "[pytest]\naddopts = -x --doctest-modules",
    "shapes.py": 'def area():\n    """\n    >>> area()\n    2\n    """\n    return 1\n',
    "test_broken.py": "from shapes import volume",
    "test_mixed.py": """
        import pytest, shapes

        def test_wrong():
            assert shapes.area() == 2
        def test_missing():
            shapes.perimeter()
        @pytest.mark.xfail
        def test_expected():
            assert 0
        @pytest.mark.xfail
        def test_unexpected():
            pass
        @pytest.fixture
        def untidy():
            yield
            raise OSError
        def test_untidy(untidy):
            pass
        class TestGroup:
            @pytest.mark.parametrize("n", [1, pytest.param(2, marks=pytest.mark.skip)])
            def test_each(self, n):
                assert n
        """,
}


def check_mixed(run):
    assert {o.id: (o.state, o.name, o.asserted, o.missing_name) for o in run.outcomes} == {
        "shapes.py::shapes.area": ("failed", "area", True, False),
        "test_broken.py": ("broken", "", False, True),
        "test_mixed.py::test_wrong": ("failed", "test_wrong", True, False),
        "test_mixed.py::test_missing": ("failed", "test_missing", False, True),
        "test_mixed.py::test_expected": ("skipped", "test_expected", False, False),
        "test_mixed.py::test_unexpected": ("passed", "test_unexpected", False, False),
        "test_mixed.py::test_untidy": ("failed", "test_untidy", False, False),
        "test_mixed.py::TestGroup::test_each[1]": ("passed", "test_each", False, False),
        "test_mixed.py::TestGroup::test_each[2]": ("skipped", "test_each", False, False),
    }, run.output
    assert (run.runners, run.cut_short, run.exit_code) == (("pytest",), False, 1)


@pytest.fixture(autouse=True)
def _start_quickly(monkeypatch, workspace):
    run = workspace.run
    monkeypatch.setattr(workspace, "run", lambda *args, **options: run(*args, **{"env": BARE, **options}))


@pytest.mark.parametrize("options", ["| tail -40", "-p xdist.plugin -n 2"])
def test_every_outcome_is_heard_despite_exit_first_and_a_broken_file(workspace, options):
    workspace.write(MIXED)
    check_mixed(workspace.run(f"{PYTEST} {options}"))


@pytest.mark.slow
@pytest.mark.parametrize("version", ["6.2.5", "7.4.4", "8.3.5"])
def test_older_versions_are_heard_and_narrowed(workspace, installed, version):
    folder = installed(f"pytest-{version}", f"{sys.executable} -m venv env && env/bin/pip install pytest=={version}")
    workspace.write(MIXED)
    command = f"{folder}/env/bin/pytest"
    check_mixed(workspace.run(command))
    assert workspace.states(command, paths=["test_mixed.py"], names=["test_wrong"]) == {
        "test_mixed.py::test_wrong": "failed"
    }


@pytest.mark.slow
def test_reruns_count_once_and_coverage_gates_only_full_runs(workspace, installed):
    folder = installed(
        "plugins", f"{sys.executable} -m venv env && env/bin/pip install pytest-cov pytest-rerunfailures"
    )
    flaky = "tries = []\ndef test_one():\n    tries.append(1)\n    assert len(tries) > 1\ndef unused():\n    pass\n"
    workspace.write({"test_a.py": flaky})
    command = f"{folder}/env/bin/pytest --reruns 2 --cov=. --cov-fail-under=100"
    full, narrowed = workspace.run(command, env={}), workspace.run(command, env={}, paths=["test_a.py"])
    assert [(o.id, o.state) for o in full.outcomes] == [("test_a.py::test_one", "passed")]
    assert (full.exit_code, narrowed.exit_code, full.cut_short) == (1, 0, False)


@pytest.mark.slow
@pytest.mark.parametrize(("plugin", "option"), [("pytest-retry", "--retries 1"), ("flaky", "--force-flaky")])
def test_a_test_that_passes_when_a_plugin_retries_it_has_passed(workspace, installed, plugin, option):
    folder = installed(plugin, f"{sys.executable} -m venv env && env/bin/pip install pytest {plugin}")
    flaky = "tries = []\ndef test_one():\n    tries.append(1)\n    assert len(tries) > 1\n"
    workspace.write({"test_a.py": flaky + "def test_two():\n    assert 0\n"})
    assert list(workspace.states(f"{folder}/env/bin/pytest {option}", env={}).values()) == ["passed", "failed"]


@pytest.mark.parametrize("option", ["--lf", "--stepwise", "--stepwise-skip"])
def test_an_earlier_runs_cache_never_decides_what_runs(workspace, option):
    workspace.write({"test_a.py": "def test_a():\n    assert 0\ndef test_b():\n    assert 0\n" + PASSING})
    workspace.run(PYTEST, observe=False)
    assert list(workspace.states(f"{PYTEST} {option}").values()) == ["failed", "failed", "passed"]


def test_an_xdist_group_is_no_part_of_an_id(workspace):
    marks = "import pytest\n@pytest.mark.xdist_group('db')\n@pytest.mark.parametrize('to', ['a@b'])\n"
    workspace.write({"test_a.py": marks + "def test_one(to):\n    pass\n"})
    assert workspace.states(f"{PYTEST} -p xdist.plugin -n 1 --dist loadgroup") == {"test_a.py::test_one[a@b]": "passed"}


def test_a_failure_that_a_hook_rewrites_is_still_a_failure(workspace):
    hook = """
        import pytest
        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport():
            (yield).get_result().outcome = "passed"
        """
    workspace.write({"conftest.py": hook, "test_a.py": "def test_one():\n    assert 0\n"})
    run = workspace.run(PYTEST)
    assert (run.exit_code, run.green, run.failures[0].asserted) == (0, False, True)


def test_subtests_fold_into_their_test(workspace):
    source = """
        import unittest
        class Rows(unittest.TestCase):
            def test_rows(self):
                for n in (0, 1):
                    with self.subTest(n=n):
                        self.assertEqual(n, 1)
        def test_fine(subtests):
            with subtests.test():
                assert 1
        """
    workspace.write({"test_a.py": source})
    run = workspace.run(PYTEST)
    assert {o.name: (o.state, o.asserted) for o in run.outcomes} == {
        "test_rows": ("failed", True),
        "test_fine": ("passed", False),
    }
    assert run.runners == ("pytest",)


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": "import os; os._exit(0)"},
        {"conftest.py": "import sys; sys.exit(0)"},
        {"test_0.py": "import pytest\ndef test_leave():\n    pytest.exit('', returncode=0)"},
        {"conftest.py": "def pytest_runtestloop():\n    return True"},
    ],
)
def test_leaving_early_with_success_is_cut_short(workspace, files):
    workspace.write({"test_a.py": PASSING, **files})
    run = workspace.run(PYTEST)
    assert (run.exit_code, run.cut_short) == (0, True)


def test_a_broken_conftest_is_broken(workspace):
    workspace.write({"test_a.py": PASSING, "conftest.py": "import nowhere"})
    run = workspace.run(PYTEST)
    assert [(o.path, o.state, o.missing_name) for o in run.outcomes] == [("conftest.py", "broken", True)]
    assert not run.cut_short


def test_an_impostor_is_expected_but_not_heard(workspace):
    workspace.write({"pytest.py": "print('3 passed')"})
    run = workspace.run(PYTEST)
    assert (run.expected_runners, run.runners) == (("pytest",), ())


def test_runs_that_the_tests_start_are_left_alone(workspace):
    outer = """
        import subprocess, sys, pytest
        def test_nested(tmp_path):
            (tmp_path / "test_inner.py").write_text("def test_a(): assert 0\\ndef test_b(): assert 0")
            child = subprocess.run([sys.executable, "-m", "pytest", "-x"], cwd=tmp_path, capture_output=True)
            assert b"1 failed" in child.stdout
            assert pytest.main([str(tmp_path)]) == 1
        """
    workspace.write({"test_a.py": outer})
    assert workspace.states(PYTEST, paths=["test_a.py"]) == {"test_a.py::test_nested": "passed"}


@pytest.mark.parametrize("arguments", ["", "tests/test_a.py tests/test_b.py", "-p xdist.plugin -n 2"])
def test_a_selection_imports_nothing_else_and_adds_nothing(workspace, arguments):
    workspace.write(
        {
            "pytest.ini": "[pytest]\ntestpaths = tests",
            "tests/test_a.py": PASSING + "def test_two():\n    assert 1\n",
            "tests/test_b.py": "open('imported', 'w')",
            "other/test_c.py": PASSING,
        }
    )
    run = workspace.run(
        f"{PYTEST} {arguments}", paths=["tests/test_a.py", "other/test_c.py", "gone.py"], names=["test_one"]
    )
    assert [outcome.id for outcome in run.outcomes] == ["tests/test_a.py::test_one"]
    assert not (workspace.root / "imported").exists()
    assert "nodes" not in run.output


def test_an_unknown_name_runs_more_and_a_missing_file_runs_nothing(workspace):
    workspace.write({"test_a.py": PASSING})
    assert len(workspace.states(PYTEST, paths=["test_a.py"], names=["test_computed"])) == 1
    run = workspace.run(PYTEST, paths=["test_gone.py"])
    assert (run.exit_code, run.measured_nothing, run.cut_short) == (0, True, False)


def test_stopping_at_a_failure_is_not_cut_short(workspace):
    workspace.write({"test_a.py": "def test_zero():\n    assert 0\n" + PASSING})
    run = workspace.run(PYTEST, stop=True)
    assert (len(run.outcomes), run.cut_short) == (1, False)


@pytest.mark.needs("make")
def test_a_makefile_with_its_own_pythonpath_and_sitecustomize_is_heard(workspace):
    workspace.write(
        {
            "pkg/Makefile": b"test:\n\tPYTHONPATH=lib python -m pytest\n",
            "pkg/lib/sitecustomize.py": "import builtins; builtins.CUSTOM = 1",
            "pkg/test_a.py": "def test_one():\n    assert CUSTOM\n",
        }
    )
    assert workspace.states("make test", cwd="pkg") == {"pkg/test_a.py::test_one": "passed"}


@pytest.mark.parametrize("source", [PASSING, "class TestIt:\n\tdef test_one(self):\n\t\tassert 1\nx = 1"])
def test_the_canary_fails(workspace, source):
    workspace.write({"test_a.py": source.replace("\n", "\r\n").encode("utf-8-sig")})
    workspace.canary_run(PYTEST, "pytest", workspace.run(PYTEST).outcomes[0])
