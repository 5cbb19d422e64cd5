import os
import socket
import sys

import pytest

from doneness.runners.diagnosis import says_nothing_ran
from doneness.runners.table import runners_named

JUNIT = """<testsuites><testsuite name="s">
<testcase classname="Cart" name="adds(int)[1]" file="cart.spec" time="1,000.5"/>
<testcase classname="Cart" name="totals"><failure message="got 3"/></testcase>
<testcase classname="Cart" name="later"><skipped/></testcase></testsuite></testsuites>"""


@pytest.mark.parametrize(
    "output",
    [
        "Ran 0 tests in 0.000s\n\nOK",
        "collected 0 items",
        "0 examples, 0 failures",
        "?   \texample.com/m\t[no test files]",
        "No tests found, exiting with code 0",
        "Checked 0 files",
        "# tests 0\n# pass 0",
        "make: Nothing to be done for 'test'.",
    ],
)
def test_output_can_say_that_nothing_was_measured(output):
    assert says_nothing_ran(output)


@pytest.mark.parametrize(
    "output",
    [
        "",
        "all good",
        "running 0 tests\nrunning 10 tests",
        "? a [no test files]\nok  \tb\t0.1s",
        "12 passed, 0 failed",
        "v1.0 tests complete",
        "ok: reports no files found\n",
        "PASS an empty folder gives no files found",
    ],
)
def test_silence_or_any_count_above_zero_is_not_an_empty_run(output):
    assert not says_nothing_ran(output)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (".venv/bin/python -W error -m pytest -q | tail", ("pytest",)),
        ("A='b c' uv run --frozen pytest", ("pytest",)),
        ("coverage run -m unittest && (cd web; npx vitest run)", ("unittest", "vitest")),
        ("node --import tsx --test", ("node:test",)),
        ("cargo +nightly test --all; go test ./...", ("go", "cargo")),
        ("./mvnw -q clean verify", ("maven",)),
        ("pip install pytest && echo jest", ()),
        ("cargo test --no-run; node build.js --test-data x; ./pytest-wrapper", ()),
    ],
)
def test_runners_are_expected_only_where_the_command_starts_them(command, expected):
    assert runners_named(command) == expected


def test_only_reports_that_this_run_wrote_are_read(workspace):
    workspace.write({"junit.xml": JUNIT, "saved": JUNIT.encode("utf-8-sig")})
    assert workspace.run("true").runners == ()
    for command, reports in [("cp saved junit.xml", ()), ("mkdir -p a/b && cp saved a/b/r.out", ("a/**/*.out",))]:
        run = workspace.run(command, reports=reports)
        assert [(o.id, o.state, o.name, o.path, o.asserted) for o in run.outcomes] == [
            ("Cart#adds(int)[1]", "passed", "adds", "cart.spec", False),
            ("Cart#totals", "failed", "totals", "", True),
            ("Cart#later", "skipped", "later", "", False),
        ]
        assert not run.green


@pytest.mark.parametrize("text", [JUNIT[:150], '<!DOCTYPE x [<!ENTITY a "b">]><testsuite>&a;</testsuite>'])
def test_a_report_that_cannot_be_read_is_cut_short(workspace, text):
    workspace.write({"saved": text})
    assert workspace.run("cp saved junit.xml").cut_short


def test_a_heard_runner_is_not_counted_again_from_its_report(workspace):
    workspace.write({"test_a.py": "def test_one():\n    pass"})
    assert len(workspace.states("python -m pytest --junitxml=r.xml", reports=("r.xml",))) == 1


def test_a_disabled_test_without_a_skipped_element_has_not_passed(workspace):
    report = '<testsuite><testcase name="a" status="run"/><testcase name="b" status="notrun"/></testsuite>'
    assert workspace.states(f"echo '{report}' > junit.xml") == {"a": "passed", "b": "skipped"}


def test_a_maven_module_below_the_folder_is_read_and_a_nested_class_is_placed_by_its_suite(workspace):
    report = '<testsuite name="p.ATest"><testcase name="deep" classname="When empty"/></testsuite>'
    workspace.write({"m/src/test/java/p/ATest.java": "", "m/target/surefire-reports/old": ""})
    run = workspace.run(f"echo '{report}' > m/target/surefire-reports/TEST-p.ATest.xml")
    assert (run.runners, run.outcomes[0].path) == (("maven",), "m/src/test/java/p/ATest.java")


def test_tapes_assertions_fold_into_the_test_that_its_comment_names(workspace):
    points = "# adds\nok 1 should be equal\nnot ok 2 should be equal\n# group\n# halves\nok 3 should be equal\n"
    workspace.write({"out": f"TAP version 13\n{points}# SKIP later\n\n1..3\n# tests 3\n# pass  2\n# fail  1\n"})
    assert workspace.states("cat out") == {"adds": "failed", "halves": "passed", "later": "skipped"}
    workspace.write({"out": f"TAP version 13\n{points}TypeError: half is not a function\n"})
    run = workspace.run("cat out")
    assert (run.cut_short, run.outcomes[1].state, run.outcomes[1].missing_name) == (True, "failed", True)


def test_tap_is_read_from_the_output(workspace):
    workspace.write({"out": b"1..4\r\nok 1 - adds\r\nnot ok 2 totals\r\n# got 3\r\nnot ok 3 - later # TODO soon\r\n"})
    run = workspace.run("cat out")
    assert [(o.id, o.state, o.message) for o in run.outcomes] == [
        ("adds", "passed", ""),
        ("totals", "failed", "got 3"),
        ("later", "skipped", ""),
    ]
    assert (run.runners, run.cut_short) == (("tap",), True)
    assert workspace.run("echo ok 1").runners == ()


@pytest.mark.parametrize(
    ("command", "named"),
    [
        (".venv/bin/python -m pytest", ".venv/bin/python"),
        ("./not-executable", "./not-executable"),
        ("python -m no_such_runner", "no_such_runner"),
        ("python -m pytest -p no:xdist -n 2", "-n"),
        pytest.param("make absent", "absent", marks=pytest.mark.needs("make")),
        pytest.param("make test", "no-such-tool", marks=pytest.mark.needs("make")),
        pytest.param("npm run absent", "absent", marks=pytest.mark.needs("npm")),
        pytest.param("npm test", "no-such-tool", marks=pytest.mark.needs("npm")),
    ],
)
def test_a_command_that_cannot_start_names_what_is_missing(workspace, command, named):
    manifest = '{"scripts": {"test": "no-such-tool run"}}'
    workspace.write({"not-executable": "", "Makefile": b"test:\n\tno-such-tool\n", "package.json": manifest})
    run = workspace.run(command)
    assert run.obstacle == "not_started", run.output
    assert named in run.obstacle_detail


def test_an_ordinary_failure_is_no_obstacle_and_a_timeout_is(workspace):
    assert workspace.run("echo 1 failed; exit 1").obstacle is None
    run = workspace.run("sleep 60", timeout=0.2)
    assert (run.obstacle, run.exit_code) == ("timeout", None)


def test_refused_connections_are_an_obstacle_only_if_nothing_else_fails(workspace):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        source = "import socket, unittest\nclass A(unittest.TestCase):\n    def test_db(self):\n"
        source += f"        socket.create_connection({closed.getsockname()})\n"
        workspace.write({"test_a.py": source})
        assert workspace.run("python -m unittest").obstacle == "service"
        workspace.write({"test_a.py": source + "    def test_sum(self):\n        self.fail()\n"})
        assert workspace.run("python -m unittest").obstacle is None


def test_a_plain_command_gets_no_shims(workspace):
    assert "DONENESS_LISTENER" not in workspace.run("env", observe=False).output


def test_python_code_from_the_checkout_is_foreign_but_its_dependencies_are_not(workspace):
    site = "../checkout/.venv/lib/site-packages"
    workspace.write({"../checkout/src/mine.py": "", f"{site}/theirs.py": "", "src/mine.py": ""})
    command = "python -c 'import mine, theirs'"
    assert workspace.run(command, env={"PYTHONPATH": f"src{os.pathsep}{site}"}).foreign_code == ()
    assert workspace.run(command, env={"PYTHONPATH": f"../checkout/src{os.pathsep}{site}"}).foreign_code == (
        "src/mine.py",
    )


def test_an_installed_copy_of_the_project_is_foreign_but_a_namesake_is_not(workspace):
    site = ".venv/lib/site-packages"
    workspace.write(
        {
            "pyproject.toml": '[project]\nname = "My-Lib"',
            **{f"{folder}/{name}/__init__.py": "" for folder in ("src", site) for name in ("mine", "namesake")},
            f"{site}/my_lib-1.dist-info/RECORD": "mine/__init__.py,,",
        }
    )
    run = workspace.run(f"{sys.executable} -c 'import mine, namesake'", env={"PYTHONPATH": site})
    assert run.foreign_code == ("src/mine/__init__.py",)


@pytest.mark.needs("node")
@pytest.mark.parametrize(
    ("script", "source"), [("a.cjs", "require('mine'); require('theirs')"), ("a.mjs", "import 'mine'")]
)
def test_a_node_link_into_the_checkout_is_foreign(workspace, script, source):
    library = "packages/mine/index.js"
    workspace.write(
        {
            f"../checkout/{library}": "",
            "../checkout/packages/mine/package.json": '{"type": "module"}' if script == "a.mjs" else "{}",
            "../checkout/node_modules/theirs/index.js": "",
            script: source,
        }
    )
    modules = workspace.root.parent / "checkout/node_modules"
    (modules / "mine").symlink_to("../packages/mine")
    (workspace.root / "node_modules").symlink_to(modules)
    run = workspace.run(f"node {script}")
    assert (run.exit_code, run.foreign_code) == (0, (library,)), run.output


def test_a_caller_can_enclose_the_command(workspace):
    def enclose(argv, cwd, env, folders):
        assert cwd in folders
        return ["env", "PLACE=inside", *argv], env

    assert workspace.run("echo $PLACE", enclose=enclose).output == "inside\n"
