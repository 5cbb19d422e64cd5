import json

import pytest

pytestmark = pytest.mark.needs("node")
NODE = "const { describe, it } = require('node:test');\nconst assert = require('node:assert/strict');\n"
PASSING = NODE + "it('holds', () => { assert.equal(1, 1); });\n"
MIXED = """
describe('group', () => {
  it('is wrong', () => { CHECK(1, 2); });
  it('holds (mostly)', () => { CHECK(1, 1); });
  it('holds (mostly)', () => { CHECK(1, 1); });
  it('lacks a name', () => { ({}).absent(); });
  it.skip('is skipped', () => {});
});
"""


def check_mixed(workspace, command, runner, header, check, suffix="test.js"):
    mixed, broken = f"test/mixed.{suffix}", f"test/broken.{suffix}"
    workspace.write({mixed: header + MIXED.replace("CHECK(1, ", check)})
    run = workspace.run(command)
    assert {o.id.removeprefix(mixed): (o.state, o.asserted, o.missing_name) for o in run.outcomes} == {
        " > group > is wrong": ("failed", True, False),
        " > group > holds (mostly)": ("passed", False, False),
        " > group > holds (mostly) #2": ("passed", False, False),
        " > group > lacks a name": ("failed", False, True),
        " > group > is skipped": ("skipped", False, False),
    }, run.output
    assert (run.runners, run.expected_runners, run.cut_short) == ((runner,), (runner,), False)
    workspace.write({broken: header + "it('never', () => {});\nrequire('./nowhere');"})
    failed = workspace.run(command, paths=[broken])
    assert [(o.path, o.state, o.missing_name) for o in failed.outcomes] == [(broken, "broken", True)], failed.output
    assert list(workspace.states(command, paths=[mixed], names=["holds (mostly)"]).values()) == ["passed", "passed"]
    nothing = workspace.run(command, paths=["gone.js"])
    assert (nothing.exit_code, nothing.measured_nothing, nothing.cut_short) == (0, True, False), nothing.output
    workspace.canary_run(command, runner, run.outcomes[1])


def test_node_is_heard_beside_its_own_reporter(workspace):
    check_mixed(workspace, "node --test --test-reporter=dot", "node:test", NODE, "assert.equal(1, ")


def test_todo_and_subtests_of_an_es_module(workspace):
    source = """
        import test from 'node:test';
        test('later', { todo: true }, () => { throw new Error('no'); });
        test('outer', async (t) => { await t.test('inner', () => {}); });
        """
    workspace.write({"a.test.mjs": source})
    expected = {"a.test.mjs > later": "skipped", "a.test.mjs > outer > inner": "passed", "a.test.mjs > outer": "passed"}
    assert workspace.states("node a.test.mjs") == expected
    assert workspace.states("node --test", paths=["a.test.mjs"], names=["inner"]) == expected


@pytest.mark.parametrize("source", ["process.exit(0);", "it('leaves', () => process.exit(0));"])
def test_exiting_midway_is_cut_short(workspace, source):
    workspace.write({"a.test.js": PASSING + source})
    run = workspace.run("node --test")
    assert (run.exit_code, run.cut_short) == (0, True)


def test_an_emptied_file_measures_nothing(workspace):
    workspace.write({"a.test.js": NODE})
    assert workspace.run("node --test").measured_nothing


def test_a_run_that_a_test_starts_is_not_recorded(workspace):
    nested = "it('nests', () => require('child_process').spawnSync(process.execPath, ['inner.js']));"
    workspace.write({"a.test.js": NODE + nested, "inner.js": NODE + "it('inner', () => assert.fail());"})
    assert workspace.states("node --test") == {"a.test.js > nests": "passed"}


@pytest.mark.needs("npm")
def test_a_script_that_sets_node_options_and_ignores_failure_hides_nothing(workspace):
    manifest = {"scripts": {"test": "NODE_OPTIONS=--no-warnings node --test || true"}}
    workspace.write({"package.json": json.dumps(manifest), "a.test.js": PASSING.replace("1, 1", "1, 2")})
    run = workspace.run("npm test")
    assert (run.exit_code, run.green, run.expected_runners) == (0, False, ("node:test",))


@pytest.fixture
def with_packages(workspace, installed):
    def link(packages, script):
        folder = installed(
            packages.split()[0], f"echo {{}} > package.json && npm install --legacy-peer-deps {packages}"
        )
        (workspace.root / "node_modules").symlink_to(folder / "node_modules")
        workspace.write({"package.json": json.dumps({"scripts": {"test": script}})})

    return link


@pytest.mark.slow
@pytest.mark.parametrize(
    ("packages", "script"),
    [
        ("vitest@1", "vitest --bail 1"),
        ("vitest@2 vite@5", "vitest watch --reporter dot -u"),
        ("vitest@3 vite@6", "vitest run"),
        ("vitest@4 vite@6", "vitest --watch"),
        ("jest@29", "jest --bail -u"),
        ("jest@30", "jest --watchAll --reporters summary"),
    ],
)
def test_jest_and_vitest_are_heard_and_write_no_snapshots(workspace, with_packages, packages, script):
    runner = script.split()[0]
    header = "import { describe, it, expect } from 'vitest';\n" if runner == "vitest" else ""
    with_packages(packages, script)
    check_mixed(workspace, "npm test", runner, header, "expect(1).toBe(")
    workspace.write({"snap.test.js": header + "it('snaps', () => { expect(1).toMatchSnapshot(); });"})
    run = workspace.run("npm test", paths=["snap.test.js"])
    assert [(outcome.state, outcome.asserted) for outcome in run.outcomes] == [("failed", True)], run.output
    assert not (workspace.root / "__snapshots__").exists()


@pytest.mark.slow
@pytest.mark.parametrize("packages", ["mocha@11", "mocha@12"])
def test_mocha_is_heard(workspace, with_packages, packages):
    with_packages(packages, "mocha --bail")
    check_mixed(workspace, "npm test", "mocha", "const assert = require('assert');\n", "assert.strictEqual(1, ")


def test_a_runner_laid_out_in_an_unknown_way_still_runs(workspace):
    workspace.write({"node_modules/mocha/bin/mocha.js": "console.log('3 passing');"})
    run = workspace.run("node node_modules/mocha/bin/mocha.js")
    assert (run.exit_code, run.runners) == (0, ()), run.output


def test_compiled_tests_are_known_and_selected_by_their_typescript_source(workspace):
    workspace.write({"src/a.test.ts": PASSING, "src/b.test.ts": PASSING})
    command = "mkdir -p dist && for n in a b; do cp src/$n.test.ts dist/$n.test.js; done && node --test dist/*.js"
    assert workspace.states(command, paths=["src/b.test.ts"]) == {"src/b.test.ts > holds": "passed"}
    workspace.canary_run(command, "node:test", workspace.run(command).outcomes[0])


@pytest.mark.slow
@pytest.mark.parametrize(("packages", "script"), [("vitest@4 vite@6", "vitest --globals"), ("jest@30", "jest -i")])
def test_a_file_in_two_projects_keeps_its_worst_outcome(workspace, with_packages, packages, script):
    with_packages(packages, script)
    projects = "['a', 'b'].map((name) => (%s))"
    workspace.write(
        {
            "jest.config.js": "exports.projects = " + projects % "{displayName: name, setupFiles: [`./${name}.js`]}",
            "vitest.config.mjs": "export default {test: {projects: %s}}"
            % (projects % "{test: {name, globals: true, setupFiles: [`./${name}.js`]}}"),
            "a.js": "globalThis.side = 1;",
            "b.js": "globalThis.side = 2;",
            "one.test.js": "it('holds', () => { expect(side).toBe(1); });",
        }
    )
    assert workspace.states("npm test") == {"one.test.js > holds": "failed"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("packages", "script"),
    [("vitest@4 vite@6", "vitest --globals"), ("jest@30", "jest -i"), ("mocha@12", "mocha --parallel --jobs 2")],
)
def test_shards_run_each_file_once_and_lose_no_generated_one(workspace, with_packages, packages, script):
    with_packages(packages, f"cp test/a.test.js test/generated.test.js && {script}")
    workspace.write({".gitignore": "node_modules\ngenerated*\n"})
    workspace.write({f"test/{name}.test.js": "it('holds', () => {});" for name in "abc"})
    workspace.git("init", "-q", "-b", "main")
    workspace.commit()
    workspace.write({"README.md": "More."})
    for number in (1, 2):
        done = workspace.doneness("verify", "--shard", f"{number}/2", "--save", f"../shards/{number}.json")
        assert done.returncode == 0, done.stderr
    saved = [json.loads(path.read_text())["runs"] for path in (workspace.root.parent / "shards").iterdir()]
    counts = [len(run["outcomes"]) for runs in saved for run in runs.values()]
    result = workspace.json("verify", "--shards", "../shards")
    assert (len(counts), sum(counts), result["verdict"], result["checks"][0]["detail"]) == (2, 4, "pass", "4 passed")


@pytest.mark.slow
@pytest.mark.parametrize(("packages", "script"), [("vitest@2 vite@5", "vitest --globals"), ("jest@30", "jest")])
def test_their_own_loaders_reveal_foreign_code(workspace, with_packages, packages, script):
    with_packages(packages, script)
    checkout = workspace.root.parent / "checkout"
    checkout.mkdir()
    (checkout / "lib.js").write_text("globalThis.loaded = 1;")
    (workspace.root / "linked").symlink_to(checkout)
    load = "require('./linked/lib.js');" if script == "jest" else "import './linked/lib.js';"
    workspace.write({"a.test.js": load + "it('holds', () => { expect(loaded).toBe(1); });"})
    run = workspace.run("npm test")
    assert (run.green, run.foreign_code) == (True, ("lib.js",)), run.output


def test_a_very_long_file_is_still_narrowed_by_title(workspace):
    tests = "it('first', () => {});\n" + "// padding\n" * 40_000 + "it('last', () => {});\n"
    workspace.write({"test/long.test.js": "const { it } = require('node:test');\n" + tests})
    states = workspace.states("node --test", paths=["test/long.test.js"], names=["last"])
    assert [name.rpartition(" ")[2] for name, state in states.items() if state == "passed"] == ["last"]


def test_a_computed_title_is_narrowed_to_its_template(workspace):
    tests = "it('other', () => {});\nfor (const n of [1, 2]) it(`doubles ${n} (exactly)`, () => {});\n"
    workspace.write({"test/rows.test.js": "const { it } = require('node:test');\n" + tests})
    run = workspace.run("node --test", paths=["test/rows.test.js"], names=["doubles 2 (exactly)"])
    assert [test.name for test in run.outcomes if test.state == "passed"] == [
        "doubles 1 (exactly)",
        "doubles 2 (exactly)",
    ]
