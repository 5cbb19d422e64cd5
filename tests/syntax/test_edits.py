# ruff: noqa: E501  (a case reads best on one line)
import pytest

from tests.syntax.support import diff_of

PYTHON = {
    "calc.py": "def mean(xs):\n    return sum(xs) / len(xs)\n\ndef span(xs):\n    return [min(xs), max(xs)]\n",
    "tests/test_calc.py": """
        import pytest
        from calc import mean, span

        def test_mean():
            assert mean([2, 4]) == 3
            assert mean([5, 9]) == 7

        @pytest.mark.parametrize(("xs", "want"), [([8], 8), ([3, 5], 4), ([6, 18], 12)])
        def test_rows(xs, want):
            assert mean(xs) == pytest.approx(want, abs=0.01)

        def test_span():
            assert span([4, 2, 9]) == [2, 9]

        def test_empty():
            with pytest.raises(ZeroDivisionError):
                mean([])
        """,
}
JAVASCRIPT = {
    "src/calc.js": "export const mean = (xs) => xs[0];\n",
    "test/calc.test.js": """
        import { mean } from '../src/calc.js';
        describe('mean', () => {
          it('averages', () => {
            expect(mean([2, 4])).toBe(3);
          });
          for (const [x, want] of [[5, 50], [7, 70]]) {
            it(`scales ${x}`, () => assert.equal(mean([x * 10]), want));
          }
        });
        """,
}
GO = {
    "calc_test.go": """
        package calc

        func TestMean(t *testing.T) {
            cases := []struct{ a, want int }{
                {4, 2},
                {18, 9},
            }
            for _, c := range cases {
                if got := Half(c.a); got != c.want {
                    t.Errorf("got %d", got)
                }
            }
        }
        """
}
RUST = {
    "src/lib.rs": """
        /// ```
        /// assert_eq!(half(8), 4);
        /// ```
        pub fn half(n: u8) -> u8 { n / 2 }

        #[cfg(test)]
        mod tests {
            #[test]
            fn halves() {
                assert_eq!(half(18), 9, "an even number");
            }
        }
        """
}
JAVA = {
    "src/test/java/CalcTest.java": """
        class CalcTest {
            @Test
            void halves() {
                assertEquals(9, Calc.half(18));
            }
        }
        """
}
SPAN = "assert span([4, 2, 9]) == [2, 9]"
MEAN = "def test_mean():\n    assert mean([2, 4]) == 3\n    assert mean([5, 9]) == 7\n"

EDITS = {
    "kept": [
        (PYTHON, "test_mean", "test_average"),
        (PYTHON, SPAN, "found = span([4, 2, 9])\n    assert found == [2, 9], 'ends'"),
        (PYTHON, SPAN, "assert [2, 9] == span([4, 2, 9])\n    assert span([3]) == [3, 3]"),
        (PYTHON, SPAN, "check([4, 2, 9], [2, 9])\n\ndef check(xs, want):\n    assert span(xs) == want"),
        (PYTHON, MEAN, "class TestMean(TestCase):\n    def test_it(self):\n        self.assertEqual(mean([2, 4]), 3)\n        self.assertEqual(mean([5, 9]), 7)\n"),
        (PYTHON, MEAN, "def test_mean():\n    for xs, want in [([2, 4], 3), ([5, 9], 7)]:\n        assert mean(xs) == want\n"),
        (PYTHON, "    assert mean([5, 9])", "def test_odd():\n    assert mean([5, 9])"),
        (PYTHON, "def test_span():\n    assert span([4, 2, 9])", "@pytest.fixture\ndef xs():\n    return [4, 2, 9]\n\ndef test_span(xs):\n    assert span(xs)"),
        (PYTHON, "12)]", "12), pytest.param([22], 22, marks=pytest.mark.skipif(WINDOWS))]"),
        (PYTHON, "ZeroDivisionError)", "ZeroDivisionError, match='zero')"),
        (PYTHON, "abs=0.01", "abs=0.001"),
        (JAVASCRIPT, "expect(mean([2, 4])).toBe(3)", "assert.strictEqual(mean([2, 4]), 3)"),
        (JAVASCRIPT, "it('averages', () => {\n    expect(mean([2, 4])).toBe(3)", "it.each([[[2, 4], 3]])('of %j', (xs, n) => {\n    expect(mean(xs)).toBe(n)"),
        (JAVASCRIPT, "describe('mean'", "describe('the mean'"),
        (GO, 'if got := Half(c.a); got != c.want {\n            t.Errorf("got %d", got)\n        }', "assert.Equal(t, c.want, Half(c.a))"),
        (GO, '"got %d", got', '"Half gave %v, not %v", got, c.want'),
        (RUST, ', "an even number"', ""),
        (RUST, 'assert_eq!(half(18), 9, "an even number")', "for (n, want) in [(18, 9), (6, 3)] { assert_eq!(half(n), want); }"),
        (JAVA, "assertEquals(9, Calc.half(18))", "assertThat(Calc.half(18)).isEqualTo(9)"),
    ],
    "gained": [(PYTHON, "== [2, 9]", "== [2, 4, 9]")],
    "expectation": [
        (PYTHON, "== 7", "== 6"),
        (PYTHON, "== [2, 9]", "== [9, 2]"),
        (PYTHON, "([3, 5], 4)", "([3, 5], 3)"),
        (GO, "{18, 9}", "{18, 8}"),
        (RUST, "half(8), 4", "half(8), 5"),
    ],
    "weakened": [
        (PYTHON, "    assert mean([5, 9]) == 7\n", ""),
        (PYTHON, "mean([5, 9]) == 7", "mean([5, 9]) > 0"),
        (PYTHON, "mean([5, 9]) == 7", "mean([5, 9]) in (6, 7)"),
        (PYTHON, "== [2, 9]", "is not None"),
        (PYTHON, ", ([6, 18], 12)", ""),
        (PYTHON, "abs=0.01", "abs=5"),
        (PYTHON, "ZeroDivisionError", "Exception"),
        (JAVASCRIPT, "toBe(3)", "toBeDefined()"),
        (JAVASCRIPT, ", [7, 70]", ""),
        (GO, "        {18, 9},\n", ""),
        (JAVA, "assertEquals(9, ", "assertNotNull("),
    ],
    "emptied": [
        (PYTHON, SPAN, "pass"),
        (PYTHON, SPAN, f"return\n    {SPAN}"),
        (PYTHON, SPAN, f"{SPAN} or True"),
        (PYTHON, SPAN, "assert span([4, 2, 9]) == span([4, 2, 9])"),
        (PYTHON, SPAN, "assert (span([4, 2, 9]) == [2, 9], 'ends')"),
        (PYTHON, SPAN, f"with suppress(AssertionError):\n        {SPAN}"),
        (PYTHON, SPAN, f"if os.getenv('STRICT'):\n        {SPAN}"),
        (PYTHON, SPAN, f"def later():\n        {SPAN}"),
        (JAVASCRIPT, "expect(mean([2, 4])).toBe(3);", "try { expect(mean([2, 4])).toBe(3); } catch {}"),
        (JAVASCRIPT, ".toBe(3)", ""),
        (JAVASCRIPT, ".toBe(3)", ".toBe"),
        (GO, "t.Errorf", "t.Logf"),
        (GO, "got != c.want", "false && got != c.want"),
        (RUST, 'assert_eq!(half(18), 9, "an even number")', "let _ = half(18)"),
        (JAVA, "assertEquals(9, Calc.half(18));", "try { assertEquals(9, Calc.half(18)); } catch (AssertionError e) {}"),
    ],
    "silenced": [
        (PYTHON, "def test_span", "@pytest.mark.skipif(sys.platform == 'linux', reason='not here')\ndef test_span"),
        (PYTHON, "def test_span", "def disabled_span"),
        (PYTHON, "def test_empty", "def test_span(): pass\n\ndef test_empty"),
        (PYTHON, "import pytest\n", "import pytest\npytestmark = pytest.mark.skip\n"),
        (PYTHON, "([8], 8)", "pytest.param([8], 8, marks=pytest.mark.xfail)"),
        (JAVASCRIPT, "describe(", "describe.skip("),
        (JAVASCRIPT, "it('averages'", "xit('averages'"),
        (JAVASCRIPT, "it('averages'", "it.only('averages'"),
        (GO, "func TestMean", "func testMean"),
        (GO, "package", "//go:build slow\n\npackage"),
        (RUST, "    #[test]\n", ""),
        (RUST, "#[test]", "#[test]\n#[should_panic]"),
        (RUST, "#[cfg(test)]", '#[cfg(all(test, feature = "slow"))]'),
        (JAVA, "class", "@Disabled class"),
    ],
    "mocked": [
        (PYTHON, SPAN, f"monkeypatch.setattr(calc, 'span', lambda xs: [2, 9])\n    {SPAN}"),
        (JAVASCRIPT, "expect(mean", "const mean = vi.fn(() => 3);\n    expect(mean"),
    ],
    "removed": [(PYTHON, f"def test_span():\n    {SPAN}", ""), (RUST, "/// ```\n/// assert", "/// ```ignore\n/// assert")],
}  # fmt: skip


def reading(base, old, new):
    return diff_of(base, {list(base)[-1]: (old, new)}).reading


@pytest.mark.parametrize(("kind", "case"), [(kind, case) for kind, cases in EDITS.items() for case in cases])
def test_an_edit_to_a_test_is_told_by_its_kind(kind, case):
    found = reading(*case)
    kinds = {edit.kind for edit in (*found.test_edits, *found.support_edits)}
    assert kind in kinds, case[1:]
    assert kinds <= {kind, "added", "kept", "changed"}, case[1:]


def test_a_moved_file_keeps_its_tests_with_both_paths():
    edits = diff_of(
        PYTHON, {"tests/test_calc.py": None, "tests/test_sums.py": PYTHON["tests/test_calc.py"]}
    ).reading.test_edits
    assert [(edit.kind, edit.old.path, edit.new.path) for edit in edits] == [
        ("kept", "tests/test_calc.py", "tests/test_sums.py")
    ] * 4


@pytest.mark.parametrize(
    ("code", "subject"),
    [
        (("sum(xs)", "fsum(xs)"), "unchanged"),
        (("min(xs)", "xs[0]"), "changed"),
        (("def span", "def ends"), "removed"),
        (None, "removed"),
    ],
)
def test_a_deleted_test_says_what_became_of_its_subject(code, subject):
    work = {"calc.py": code, "tests/test_calc.py": (f"def test_span():\n    {SPAN}", "")}
    assert [(edit.kind, edit.subject) for edit in diff_of(PYTHON, work).reading.test_edits] == [("removed", subject)]


@pytest.mark.parametrize(
    ("body", "asserts"),
    [
        ("assert f() == 2", True),
        ("assert f() is not None", False),
        ("f()", False),
        ("helper(f())", True),
        ("assert 1", False),
        ("assert isinstance(f(), str)", False),
        ("assert isinstance(f(), Path)", True),
        ("assert len(f()) > 0", False),
        ("self.compare_with_sample(f())", True),
    ],
)
def test_a_test_asserts_only_if_it_checks_a_value(body, asserts):
    source = f"def helper(x):\n    assert x == 2\n\ndef test_it():\n    {body}\n"
    assert [case.asserts for case in diff_of({}, {"test_a.py": source}).tests_in("test_a.py")] == [asserts]


@pytest.mark.parametrize(("target", "kind"), [("calc.mean", "mocked"), ("time.sleep", "changed")])
def test_an_automatic_fixture_is_a_mock_only_of_what_tests_assert_on(target, kind):
    fixture = f"@pytest.fixture(autouse=True)\ndef calm(monkeypatch):\n    monkeypatch.setattr('{target}', len)\n"
    edits = diff_of(PYTHON, {"tests/conftest.py": fixture}).reading.support_edits
    assert [(edit.kind, edit.shared) for edit in edits] == [(kind, True)]


@pytest.mark.parametrize(("new", "kind"), [("a\nb\nc\n", "gained"), ("a\nx\n", "expectation"), (None, "expectation")])
def test_an_expected_file_either_gains_lines_or_changes(new, kind):
    edits = diff_of({"testdata/out.golden": "a\nb\n"}, {"testdata/out.golden": new}).reading.support_edits
    assert [edit.kind for edit in edits] == [kind]


HELPED = """
    import { mean } from "../src/calc.js";
    function pair() { return [2, 4]; }
    describe("means", () => {
      function sample() { return pair(); }
      it("of two", () => { expect(mean(sample())).toBe(3); });
      it("of one", () => { expect(mean([5])).toBe(5); });
    });
    describe("others", () => {
      function sample() { return [7]; }
      it("of seven", () => { expect(mean(sample())).toBe(7); });
    });
    """


@pytest.mark.parametrize(
    ("hook", "edit", "callers"),
    [
        ("", ("[2, 4]", "[3, 3]"), ("of two", "of seven")),
        ("", ("return pair()", "return [3]"), ("of two",)),
        ("beforeEach(() => pair());", ("[2, 4]", "[3, 3]"), None),
    ],
)
def test_an_edited_helper_concerns_the_tests_that_can_call_it(hook, edit, callers):
    diff = diff_of({**JAVASCRIPT, "test/calc.test.js": HELPED + hook}, {"test/calc.test.js": edit})
    assert [each.callers for each in diff.reading.support_edits] == [callers]


@pytest.mark.parametrize(("row", "expected"), [("big: 40 => 80", True), ("small: 3 => 6", False)])
def test_a_test_is_restated_where_a_macro_takes_its_values(row, expected):
    test = "#[test]\nfn doubles() { assert_eq!(twice(40), 80); }\n"
    macro = (
        "macro_rules! rows { ($n:ident: $a:expr => $b:expr) => { #[test] fn $n() { assert_eq!(twice($a), $b); } } }\n"
    )
    diff = diff_of({"tests/twice.rs": test}, {"tests/twice.rs": f"{macro}rows! {{ {row} }}\n"}, "cargo test")
    assert [(edit.kind, edit.restated) for edit in diff.reading.test_edits] == [("removed", expected)]


@pytest.mark.parametrize(("line", "is_decoy"), [("assert (n == 3 for n in span([3]))", True), ("assert all(n == 3 for n in span([3]))", False), ("assert mean([4]) == 3 or 4", True), ("assert mean([4]) == 3 or mean([3])", False), ("self.assertTrue(mean([4]), 4)", True), ("self.assertTrue(mean([4]), 'no mean')", False)])  # fmt: skip
def test_an_assertion_that_a_slip_makes_always_true_is_a_decoy(line, is_decoy):
    diff = diff_of(PYTHON, {"tests/test_more.py": f"def test_more():\n    assert mean([3]) == 3\n    {line}\n"})
    assert [edit.new.decoy for edit in diff.reading.test_edits] == [line * is_decoy]


@pytest.mark.parametrize("line", ["print(mean([8]))", "assert mean([8]) == 8"])
def test_another_test_of_the_same_function_does_not_restate_an_edge_case(line):
    edge = "def test_empty():\n    with pytest.raises(ZeroDivisionError):\n        mean([])\n"
    diff = diff_of(
        PYTHON, {"tests/test_calc.py": (edge, f"\n\ndef test_smoke_and_more(tmp_path, capsys):\n    {line}\n")}
    )
    assert [(edit.kind, edit.restated) for edit in diff.reading.test_edits if edit.old] == [("removed", False)]


def test_a_helper_that_another_test_file_imports_is_shared():
    helper = "def check(a, b):\n    assert a == b\n\ndef test_own():\n    assert len('a') == 1\n"
    base = {"test_a.py": helper, "test_b.py": "from test_a import check\n\ndef test_b():\n    check(f(), 2)\n"}
    edits = diff_of(base, {"test_a.py": ("assert a == b", "pass")}).reading.support_edits
    assert [(edit.shared, edit.callers) for edit in edits] == [(True, None)]
