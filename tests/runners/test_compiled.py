from pathlib import Path

import pytest

GO = "go test -failfast ./..."
GO_MODULE = {
    "go.mod": "module example.com/m\ngo 1.19\n",
    "a/a_test.go": """
        package a
        import "testing"
        func TestRows(t *testing.T) {
            t.Run("bad row", func(t *testing.T) { t.Errorf("got 1") })
        }
        func TestFine(t *testing.T) { t.Log("chatter") }
        func TestLater(t *testing.T) { t.Skip() }
        """,
    "b/b_test.go": 'package b\nimport "testing"\nfunc TestB(t *testing.T) { absent() }\n',
    "c/c_test.go": 'package c\nimport "testing"\nfunc TestMain(m *testing.M) {}\nfunc TestC(t *testing.T) {}\n',
    "d/d_test.go": 'package d\nimport "testing"\nfunc TestD(t *testing.T) { panic("no") }\n',
}
CRATE = {
    "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "#![deny(warnings)]\npub mod shapes;\n#[test]\nfn same() { assert_eq!(1, 2); }\n",
    "src/shapes.rs": """
        /// ```
        /// assert_eq!(m::shapes::area(), 1);
        /// ```
        pub fn area() -> u8 { 1 }
        #[cfg(test)]
        mod tests {
            #[test]
            #[should_panic]
            fn panics() { println!("test fake ... ok"); panic!() }
            #[test]
            #[ignore = "later"]
            fn later() {}
        }
        """,
    "tests/api.rs": "#[test]\nfn same() {}\n",
}
DEBIAN_MAVEN = Path("/usr/share/maven-repo")


@pytest.mark.needs("go")
def test_go_is_heard_and_reads_as_usual(workspace):
    workspace.write(GO_MODULE)
    run = workspace.run(GO)
    assert {
        o.id.removeprefix("example.com/m/"): (o.state, o.path, o.asserted, o.missing_name) for o in run.outcomes
    } == {
        "a.TestRows/bad_row": ("failed", "a/a_test.go", True, False),
        "a.TestRows": ("failed", "a/a_test.go", True, False),
        "a.TestFine": ("passed", "a/a_test.go", False, False),
        "a.TestLater": ("skipped", "a/a_test.go", False, False),
        "b": ("broken", "b", False, True),
        "c.TestC": ("skipped", "c/c_test.go", False, False),
        "d.TestD": ("failed", "d/d_test.go", False, False),
    }, run.output
    assert (run.runners, run.expected_runners, run.cut_short) == (("go",), ("go",), False)
    assert "--- FAIL: TestRows" in run.output
    assert not any(noise in run.output for noise in ('"Action"', "=== RUN", "chatter"))
    workspace.canary_run(GO, "go", next(outcome for outcome in run.outcomes if outcome.state == "passed"))


@pytest.mark.needs("go")
def test_go_selects_a_folder_within_the_command_and_never_uses_cached_results(workspace):
    workspace.write(GO_MODULE)
    workspace.run("go test ./c", observe=False)
    run = workspace.run("go test ./a ./c", paths=["c", "d"])
    assert [outcome.name for outcome in run.outcomes] == ["TestC"]
    assert run.measured_nothing
    assert "cached" not in run.output


@pytest.mark.needs("go")
def test_a_go_import_that_does_not_exist_is_broken(workspace):
    workspace.write({"go.mod": GO_MODULE["go.mod"], "a/a_test.go": 'package a\nimport _ "example.com/m/absent"\n'})
    run = workspace.run(GO, env={"GOPROXY": "off"})
    assert [(o.state, o.path, o.missing_name) for o in run.outcomes] == [("broken", "a", True)], run.output


@pytest.mark.needs("go")
@pytest.mark.parametrize("command", ["go test -buildvcs=false ./...", "go test -C m ./...", "go -C=m test ./..."])
def test_go_finds_the_packages_behind_any_of_its_flags(workspace, command):
    workspace.write({f"m/{path}": text for path, text in GO_MODULE.items()})
    run = workspace.run(command, cwd="." if "-C" in command else "m", paths=["m/b", "m/d/d_test.go"])
    assert {(o.state, o.path) for o in run.outcomes} == {("broken", "m/b"), ("failed", "m/d/d_test.go")}, run.output


@pytest.mark.needs("cargo", "cargo-nextest")
def test_nextest_is_heard_and_narrowed_under_the_same_ids(workspace):
    workspace.write(CRATE | {"src/main.rs": "fn main() {}\n#[test]\nfn aborts() { std::process::abort() }"})
    command = "cargo --color always nextest run --retries 1 --fail-fast --status-level none --no-capture"
    run = workspace.run(command)
    assert {o.id: (o.state, o.path, o.asserted) for o in run.outcomes} == {
        "src/lib.rs::same": ("failed", "src/lib.rs", True),
        "src/lib.rs::shapes::tests::panics": ("passed", "src/shapes.rs", False),
        "src/lib.rs::shapes::tests::later": ("skipped", "src/shapes.rs", False),
        "src/main.rs::aborts": ("failed", "src/main.rs", False),
        "tests/api.rs::same": ("passed", "tests/api.rs", False),
    }, run.output
    assert (run.runners, run.cut_short) == (("cargo",), False)
    workspace.canary_run(command, "cargo", next(outcome for outcome in run.outcomes if outcome.name == "panics"))
    workspace.write({"tests/api.rs": "#[test]\nfn other() { m::absent() }"})
    broken = workspace.run(command, paths=["tests/api.rs"]).outcomes
    assert [(o.path, o.state, o.missing_name) for o in broken] == [("tests/api.rs", "broken", True)]


@pytest.mark.needs("cargo")
def test_cargo_is_heard_past_a_failure_and_narrowed_to_targets(workspace):
    workspace.write(CRATE)
    command = "cargo test -q -- --nocapture"
    run = workspace.run(command)
    assert {o.id: (o.state, o.path, o.name, o.asserted) for o in run.outcomes} == {
        "src/lib.rs::same": ("failed", "src/lib.rs", "same", True),
        "src/lib.rs::shapes::tests::panics": ("passed", "src/shapes.rs", "panics", False),
        "src/lib.rs::shapes::tests::later": ("skipped", "src/shapes.rs", "later", False),
        "tests/api.rs::same": ("passed", "tests/api.rs", "same", False),
        "src/shapes.rs - shapes::area": ("passed", "src/shapes.rs", "area", False),
    }, run.output
    assert (run.runners, run.expected_runners, run.cut_short) == (("cargo",), ("cargo",), False)
    workspace.write({"tests/other.rs": "#[test]\nfn other() { m::absent() }"})
    assert "src/shapes.rs - shapes::area" in workspace.states(command, paths=["src/shapes.rs"])
    broken = workspace.run(command, paths=["tests/other.rs"]).outcomes
    assert [(o.path, o.state, o.missing_name) for o in broken] == [("tests/other.rs", "broken", True)]
    workspace.canary_run(command, "cargo", next(outcome for outcome in run.outcomes if outcome.name == "panics"))


@pytest.mark.needs("cargo")
def test_a_rust_test_that_exits_is_cut_short_and_an_unfetched_crate_is_an_obstacle(workspace):
    workspace.write({"Cargo.toml": CRATE["Cargo.toml"], "src/lib.rs": "#[test]\nfn leaves() { std::process::exit(0) }"})
    run = workspace.run("cargo test --lib")
    assert (run.exit_code, run.cut_short) == (0, True)
    workspace.write({"Cargo.toml": CRATE["Cargo.toml"] + '[dependencies]\nitoa = "1"\n'})
    assert "cargo fetch" in workspace.run("cargo test").obstacle_detail


@pytest.mark.slow
@pytest.mark.needs("mvn")
@pytest.mark.skipif(not (DEBIAN_MAVEN / "org/apache/maven/surefire").exists(), reason="needs Debian's Maven plugins")
def test_maven_is_heard_and_narrowed(workspace):
    plugins = "".join(
        f"<plugin><artifactId>{folder.parent.name}</artifactId><version>{folder.name}</version></plugin>"
        for name in ("resources", "compiler", "surefire")
        for folder in sorted(DEBIAN_MAVEN.glob(f"org/apache/maven/plugins/maven-{name}-plugin/[0-9]*.[0-9]*"))[-1:]
    )
    pom = f"""<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>m</artifactId>
        <version>1</version><properties><maven.compiler.source>8</maven.compiler.source>
        <maven.compiler.target>8</maven.compiler.target></properties><dependencies><dependency><groupId>junit</groupId>
        <artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
        <build><plugins>{plugins}</plugins></build></project>"""
    case = "package p;\nimport org.junit.*;\npublic class {}Test {{\n  @Test\n  public void holds() {{ {}; }}\n}}\n"
    first, second = "src/test/java/p/ATest.java", "src/test/java/p/BTest.java"
    workspace.write({"pom.xml": pom, first: case.format("A", ""), second: case.format("B", "Assert.fail()")})
    workspace.run(f"cp -rL {DEBIAN_MAVEN} ../repository", observe=False)
    command = "mvn -o -Dmaven.repo.local=../repository test"
    run = workspace.run(command)
    expected = [("p.ATest#holds", "passed", first), ("p.BTest#holds", "failed", second)]
    assert [(o.id, o.state, o.path) for o in run.outcomes] == expected, run.output
    assert run.runners == run.expected_runners == ("maven",)
    workspace.canary_run(command, "maven", run.outcomes[0])
    workspace.write({second: case.format("B", "absent()")})
    assert [(o.state, o.path, o.missing_name) for o in workspace.run(command).outcomes] == [("broken", second, True)]
