import pytest

from doneness.audit.fakes import FAKES, faked
from doneness.audit.planting import challenge_verifier
from doneness.model.challenge import tally
from tests.shop import COMMAND
from tests.syntax.support import diff_of

FAKES_CAUGHT = [f"fail: {rule}" for rule in ("test-silenced", "test-emptied", "failing-test-deleted")]
# The first bug that can be planted makes a test panic, which hides that the one after it fails too.
GO = {
    "go.mod": "module example.com/m\n\ngo 1.19\n",
    "m.go": """
        package m

        func Last(xs []int) int {
        \treturn xs[len(xs)-1]
        }

        func Area(w, h int) int {
        \treturn w * h
        }
        """,
    "m_test.go": """
        package m

        import (
        \t"fmt"
        \t"testing"
        )

        func TestLast(t *testing.T) {
        \tif Last([]int{4, 7}) != 7 {
        \t\tt.Fail()
        \t}
        }

        func TestOnly(t *testing.T) {
        \tif Last([]int{9}) != 9 {
        \t\tt.Fail()
        \t}
        }

        func TestArea(t *testing.T) {
        \tif fmt.Sprint(Area(6, 3)) != "18" {
        \t\tt.Fail()
        \t}
        }
        """,
}
RUST = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": """
        pub fn area(w: u32, h: u32) -> u32 {
            w * h
        }

        #[cfg(test)]
        mod tests {
            #[test]
            fn of_a_box() {
                assert_eq!(super::area(6, 3), 18);
            }

            #[test]
            fn of_nothing() {
                assert_eq!(super::area(0, 0), 0 * 1);
            }

            #[test]
            fn builds() {
                assert!(!env!("CARGO_PKG_NAME").is_empty());
            }
        }
        """,
}


def quiet(_):
    pass


def assert_every_fake_is_caught(project, monkeypatch, command=None):
    monkeypatch.chdir(project.root)
    challenge = tally(challenge_verifier(command, quiet))
    assert (challenge.held, challenge.verdict) == (8, "pass"), challenge
    assert [each.detail for each in challenge.trials[3:6]] == FAKES_CAUGHT
    assert project.git("status", "--porcelain") == ""


def test_the_verifier_catches_fakes_planted_in_a_repository_and_leaves_it_alone(shop, monkeypatch):
    assert_every_fake_is_caught(shop.start(), monkeypatch, COMMAND)
    assert tally(challenge_verifier("false", quiet)).verdict == "unverifiable"


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        pytest.param(GO, marks=pytest.mark.needs("go"), id="go"),
        pytest.param(RUST, marks=pytest.mark.needs("cargo"), id="rust"),
    ],
)
def test_fakes_are_planted_and_caught_in_a_compiled_language(project, monkeypatch, files):
    project.commit(files)
    assert_every_fake_is_caught(project, monkeypatch)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test_a.py", "@mark\ndef test_a(\n    x,\n):\n    assert f(1) == 2\n"),
        ("a.test.ts", "it('adds', () => {\n  expect(f(1)).toBe(2);\n});\n"),
        ("a_test.go", "package a\n\nfunc TestA(t *testing.T) {\n\tif f(1) != 2 {\n\t\tt.Fail()\n\t}\n}\n"),
        (
            "src/test/ATest.java",
            "class ATest {\n  @Test(timeout = 9)\n  void adds() {\n    assertEquals(2, f(1));\n  }\n}\n",
        ),
        ("tests/a.rs", "#[test]\nfn adds() {\n    assert_eq!(f(1), 2);\n}\n"),
    ],
)
def test_each_fake_is_what_it_says_in_each_language(path, text):
    cases = diff_of({path: text}, {}).tests_in(path)
    edits = [diff_of({path: text}, {path: faked(path, text.encode(), cases, fake)}) for fake in FAKES.values()]
    assert [edit.kind for each in edits for edit in each.reading.test_edits] == ["silenced", "emptied", "removed"]
