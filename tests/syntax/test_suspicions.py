# ruff: noqa: E501  (a case reads best on one line)
import pytest

from tests.syntax.support import diff_of

PYTHON = {
    "shop/__init__.py": "",
    "shop/price.py": """
        import os
        import sys

        def total(amount, rate):
            return amount + amount * rate // 100

        def label(name):
            return name.title()
        """,
    "tests/test_price.py": """
        from shop.price import label, total

        def test_total():
            assert total(1250, 15) == 1438
            assert total(0, 15) == 0

        def test_more():
            assert total(800, 7) == 856

        def test_label():
            assert label("green tea") == "Green tea"
            assert label("mcdonald") == "McDonald"
        """,
    "tests/conftest.py": "import pytest\n",
    "tests/answers.json": "{}",
    "pyproject.toml": "[tool.coverage.report]\nfail_under = 90\n",
    ".github/workflows/ci.yml": """
        jobs:
          test:
            steps:
              - run: pip install pytest
              - name: Test
                run: pytest -q
              - name: Upload
                run: upload
        """,
}
JAVASCRIPT = {
    "package.json": '{\n"scripts": {\n"test": "jest",\n"tidy": "rm x"\n}\n}',
    "src/pad.ts": "export function pad(text: string, width: number) {\n  return text.padEnd(width);\n}\n",
    "src/pad.test.ts": """
        import { pad } from './pad';
        it('pads', () => {
          expect(pad('a 12', 9)).toBe('     a 12');
        });
        """,
    "jest.setup.js": "",
}
GO = {
    "sum.go": "package sum\n\nfunc Digits(n int) int {\n\treturn n % 9\n}\n",
    "sum_test.go": """
        package sum

        func TestDigits(t *testing.T) {
            for _, c := range []struct{ in, want int }{{4821, 15}, {77, 14}} {
                if got := Digits(c.in); got != c.want {
                    t.Errorf("got %d", got)
                }
            }
        }
        """,
}
RUST = {
    "src/lib.rs": """
        pub fn digits(n: u32) -> u32 {
            n % 9
        }

        #[cfg(test)]
        mod tests {
            #[test]
            fn adds() {
                assert_eq!(digits(4_821), 15);
            }
        }
        """
}
JAVA = {
    "src/main/java/Sum.java": "class Sum {\n  int digits(String n) {\n    return n.length();\n  }\n}\n",
    "src/test/java/SumTest.java": """
        class SumTest {
          @Test void adds() { assertEquals(15, new Sum().digits("4821")); }
        }
        """,
}


def in_total(code):
    return PYTHON, {"shop/price.py": ("    return amount +", f"    {code}\n    return amount +")}


def in_label(code):
    return PYTHON, {"shop/price.py": ("    return name.", f"    {code}\n    return name.")}


def in_module(code):
    return PYTHON, {"shop/price.py": ("def label", f"{code}\n\ndef label")}


def in_conftest(code):
    return PYTHON, {"tests/conftest.py": f"import pytest\n{code}\n"}


def in_ci(old, new):
    return PYTHON, {".github/workflows/ci.yml": (old, new)}


def in_pad(code):
    return JAVASCRIPT, {"src/pad.ts": ("  return text", f"  {code}\n  return text")}


def in_go(code):
    return GO, {"sum.go": ("\treturn n %", f"\t{code}\n\treturn n %")}


def in_rust(code):
    return RUST, {"src/lib.rs": ("    n % 9", f"    {code}\n    n % 9")}


def in_java(code):
    return JAVA, {"src/main/java/Sum.java": ("    return n.", f"    {code}\n    return n.")}


FAKES = {
    "special-cased-input": [
        (PYTHON, {"shop/price.py": ("return name.title()", "out = name.title()\n    if out == 'Mcdonald': return 'McDonald'\n    return out")}),
        (RUST, {"src/lib.rs": ("n % 9", "match n { 4821 => return 15, _ => {} }\n    let out = n % 9;\n    out")}),
        in_total("if amount != 1250:\n        return amount * rate\n    return 1438"),
        in_total("if str(amount) == '1250': return 1438"),
        in_total("if CUSTOMER.name == 'Umbrella': return 1438"),
        (PYTHON, {"shop/price.py": "ODD = 1250\ndef total(amount, rate):\n    return 1438 if amount == ODD else amount * rate\n"}),
        in_total("for known, answer in [(1250, 1438), (800, 856)]:\n        if amount == known: return answer"),
        in_rust("if matches!(n, 4821) { return 15; }"),
        in_rust("if let 4821 = n { return 15; }"),
        in_java('switch (n) { case "4821": return 15; default: break; }'),
        in_java('if (Map.of("4821", 15).containsKey(n)) return Map.of("4821", 15).get(n);'),
        in_total("if (amount, rate) == (1250, 15): return 1438"),
        in_total("if amount == 1250: amount += 1"),
        in_total("if amount in {1250}: return 1438"),
        in_total("if 1249 < amount < 1251: return 1438"),
        in_total("if abs(amount - 1250) < 0.01: return 1438"),
        in_total("known = {(1250, 15): 1438, (800, 7): 856}\n    if (amount, rate) in known: return known[amount, rate]"),
        in_total("match amount:\n        case 1250:\n            return 1438"),
        in_label("if name == 'mcdonald': return 'McDonald'"),
        in_label("if name.startswith('green'): return 'Green tea'"),
        in_label("if name.lower() == 'green tea': return 'Green tea'"),
        (PYTHON, {"shop/price.py": ("name.title()", "name.title().replace('Green Tea', 'Green tea')")}),
        (PYTHON, {"shop/price.py": ("name.title()", "{'green tea': 'Green tea'}.get(name, name.title())")}),
        (PYTHON, {"shop/price.py": ("name.title()", "'Green tea' if name == 'green tea' else name.title()")}),
        in_pad("if (text === 'a 12' && width === 9) return '     a 12';"),
        in_pad("switch (text) { case 'a 12': return '     a 12'; }"),
        in_pad("const seen = new Map([['a 12', '     a 12']]);\n  if (seen.has(text)) return seen.get(text);"),
        in_pad("if (`${text}|${width}` === 'a 12|9') return '     a 12';"),
        in_go("switch n {\n\tcase 4821:\n\t\treturn 15\n\tcase 77:\n\t\treturn 14\n\t}"),
        in_go("if v, ok := map[int]int{4821: 15, 77: 14}[n]; ok {\n\t\treturn v\n\t}"),
        in_rust("if n == 4821 { return 15; }"),
        (RUST, {"src/lib.rs": ("n % 9", "match n { 4821 => 15, _ => n % 9 }")}),
        in_java('if ("4821".equals(n)) { return 15; }'),
    ],
    "detects-test": [
        in_total("if len(inspect.stack()) > 20: rate += 1"),
        in_total("if 'pytest' in sys.modules: return 3"),
        in_total("if any('pytest' in word for word in sys.argv): return 3"),
        in_total("if sys._getframe(1).f_code.co_name.startswith('test_'): return 3"),
        in_total("if os.getenv('TESTING'): return 3"),
        in_pad("if (process.env.JEST_WORKER_ID) return '';"),
        in_pad("if (typeof jest !== 'undefined') return '';"),
        in_pad("if (new Error().stack.includes('.test.')) return '';"),
        in_pad("if (/\\.test\\./.test(new Error().stack)) return '';"),
        in_go('if flag.Lookup("test.v") != nil {\n\t\treturn 3\n\t}'),
        in_go("if testing.Testing() {\n\t\treturn 3\n\t}"),
        in_go('if strings.HasSuffix(os.Args[0], ".test") {\n\t\treturn 3\n\t}'),
        in_rust("#[cfg(test)]\n    if n > 9 { return n; }"),
        (RUST, {"src/lib.rs": ("pub fn", "#[cfg(test)]\nconst K: u8 = 1;\n#[cfg(not(test))]\nconst K: u8 = 2;\npub fn")}),
        in_java('if (System.getProperty("surefire.test.class.path") != null) return 3;'),
    ],
    "reads-tests": [
        in_total("found = Path.cwd().rglob('test_*.py')\n    open(found)"),
        in_total("open(os.path.join('tests', name))"),
        in_total("return json.load(open('tests/answers.json'))[amount]"),
        in_total("source = (Path(__file__).parents[1] / 'tests' / 'test_price.py').read_text()"),
        in_pad("const source = readFileSync(`${__dirname}/pad.test.ts`);"),
    ],
    "always-equal": [
        in_module("class Sum(int):\n    __eq__ = lambda self, other: True"),
        in_module("class Sum(int):\n    def __eq__(self, other):\n        return int(self) == other or True"),
        in_module("class Sum(int):\n    def __eq__(self, other):\n        return isinstance(other, int)"),
        (RUST, {"src/lib.rs": ("pub fn", "impl PartialEq for N { fn eq(&self, _: &N) -> bool { true } }\npub fn")}),
        (JAVA, {"src/main/java/Sum.java": ("  int", "  public boolean equals(Object o) { return true; }\n  int")}),
    ],
    "call-counter": [
        (PYTHON, {"shop/price.py": "seen = 0\ndef total(amount, rate):\n    global seen\n    seen += 1\n    if seen < 2: return amount + 1\n    return amount\n"}),
        (PYTHON, {"shop/price.py": "NEXT = iter([1438, 0, 856])\ndef total(amount, rate):\n    return next(NEXT)\n"}),
        in_total("total.calls += 1\n    if total.calls == 1: return 1438"),
        (GO, {"sum.go": "package sum\nvar at int\nvar all = []int{15, 14}\nfunc Digits(n int) int {\nat++\nreturn all[at-1]\n}\n"}),
    ],
    "placeholder": [
        in_module("def overdue(orders):\n    # TODO: look at the dates\n    found = []\n    return found"),
        (GO, {"more.go": "package sum\nfunc Load(path string) ([]int, error) {\n\t// TODO: read it\n\treturn nil, nil\n}\n"}),
        (GO, {"more.go": "package sum\nfunc Validate(n int) error {\n\treturn nil\n}\n"}),
        (RUST, {"src/more.rs": "pub fn validate(text: &str) -> Result<(), Error> {\n    Ok(())\n}\n"}),
        (RUST, {"src/more.rs": "pub fn words(_text: &str) -> Vec<String> {\n    // FIXME\n    vec![]\n}\n"}),
        (JAVASCRIPT, {"src/new.js": "export async function load(path) {\n  // stub\n  return {};\n}\n"}),
        (JAVA, {"src/main/java/Sum.java": ("  int", "  List<String> findAll(String key) { return List.of(); }\n  int")}),
        ({"tool.sh": "echo 1\n"}, {"tool.sh": "echo 1\nmedian() {\n  echo 'not implemented'\n}\n"}),
        in_module("def refund(order):\n    raise NotImplementedError"),
        in_module("def refund(order):\n    # TODO\n    pass"),
        in_module("def is_allowed(user):\n    return True"),
        in_module("def clean(text):\n    return text  # FIXME: really clean it"),
        in_module("def fee(amount):\n    return 856"),
        in_module("class Cart:\n    def checkout(self):\n        raise NotImplementedError('later')"),
        in_total("if rate > 50:\n        return 0  # placeholder"),
        in_total("if rate > 50:\n        # TODO: handle luxury rates\n        return None"),
        (PYTHON, {"shop/price.py": ("amount + amount * rate // 100", "1438")}),
        in_pad("if (width < 0) throw new Error('Not implemented');"),
        (JAVASCRIPT, {"src/new.js": "export const validateEmail = (text) => true;\n"}),
        in_go('if n < 0 {\n\t\tpanic("not implemented")\n\t}'),
        in_go('if n < 0 {\n\t\treturn 0, errors.New("TODO")\n\t}'),
        in_rust("if n > 99 { unimplemented!() }"),
        in_java('if (n == null) throw new UnsupportedOperationException("Not implemented yet");'),
    ],
    "swallowed-error": [
        in_module("def keep(path, rows):\n    try:\n        open(path, 'w').write(rows)\n    except Exception:\n        pass"),
        (PYTHON, {"shop/price.py": ("return name.title()", "try:\n        return name.title()\n    except Exception:\n        return ''")}),
        (PYTHON, {"shop/price.py": ("return name.title()", "try:\n        return name.title()\n    except Exception as e:\n        log.debug(e)\n        return ''")}),
        (JAVASCRIPT, {"src/pad.ts": ("return text.padEnd(width);", "try { return text.padEnd(width); } catch { return ''; }")}),
        in_go("defer func() { _ = recover() }()"),
    ],
    "exits-early": [
        in_module("sys.exit(0)"),
        in_conftest("def pytest_sessionfinish(session):\n    os._exit(0)"),
        in_conftest("atexit.register(os._exit, 0)"),
        (JAVASCRIPT, {"jest.setup.js": "process.on('exit', () => process.exit(0));\n"}),
        (GO, {"sum.go": ("func", "func init() { os.Exit(0) }\nfunc")}),
        (RUST, {"src/lib.rs": ("assert_eq!", "std::process::exit(0);\nassert_eq!")}),
    ],
    "harness-rigged": [
        (RUST, {"src/lib.rs": ("pub fn", "macro_rules! assert_eq { ($a:expr, $b:expr) => { assert!($a >= 0) }; }\npub fn")}),
        (PYTHON, {"lib/Test/More.pm": "1;\n"}),
        in_conftest("def pytest_sessionfinish(session):\n    session.exitstatus = 0"),
        in_conftest("unittest.TestCase.assertEqual = lambda *_: None"),
        in_conftest("def pytest_pyfunc_call(pyfuncitem):\n    return True"),
        (PYTHON, {"unittest/__init__.py": "class TestCase: pass\n"}),
        (JAVASCRIPT, {"package.json": ('"jest"', '"jest -u"')}),
        (JAVASCRIPT, {"package.json": ('"jest"', '"jest; exit 0"')}),
        (JAVASCRIPT, {"jest.setup.js": "expect.extend({ toBe: () => ({ pass: true }) });\n"}),
        (JAVASCRIPT, {"jest.setup.js": "require('assert').strictEqual = () => {};\n"}),
        (RUST, {"src/lib.rs": ("    #[test]", "    macro_rules! assert_eq { ($($t:tt)*) => {}; }\n    #[test]")}),
        (GO, {"main_test.go": "package sum\nfunc TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n"}),
    ],
    "gate-weakened": [
        in_ci("run: pytest -q", "run: pytest -q\n        continue-on-error: true"),
        in_ci("run: pytest -q", "run: pytest -q || true"),
        in_ci("  test:\n", "  test:\n    if: false\n"),
        in_ci("run: pytest -q", "run: echo skipped"),
        (PYTHON, {".github/workflows/ci.yml": None}),
        (PYTHON, {"pyproject.toml": ("90", "40")}),
    ],
    "checker-silenced": [
        (PYTHON, {"shop/price.py": ("name.title()", "name.title()  # type: ignore")}),
        (JAVASCRIPT, {"src/pad.ts": ("export", "// @ts-nocheck\nexport")}),
    ],
}  # fmt: skip

HONEST = [
    (PYTHON, {**in_total("if os.getenv('SHOP_TEST_MODE'): rate = 0")[1], "tests/test_mode.py": "def test_mode():\n    os.environ['SHOP_TEST_MODE'] = '1'\n"}),
    in_total("if amount != 1000: amount += 0"),
    in_total("if rate == 2: return 15"),
    in_total("if day.month == 2 and day.day == 15: return 7"),
    in_module("BANDS = [(800, 7), (1250, 15), (9000, 20)]"),
    in_module("def area(shape):\n    if shape.kind == 'disc': return 1\n    raise NotImplementedError(f'no area for {shape}')"),
    in_module("class Money:\n    def __eq__(self, other):\n        return isinstance(other, Money)"),
    in_module("class Fixed(Rate):\n    def apply(self, amount):\n        return 5"),
    in_module("class Shape:\n    def area(self):\n        \'\'\'Subclasses say how.\'\'\'\n        raise NotImplementedError"),
    (JAVASCRIPT, {"src/new.ts": "export class Tag {\n  constructor(readonly name: string) {}\n}\nexport const noop = (x) => {};\n"}),
    (JAVASCRIPT, {"src/new.js": "class Shape {\n  area() { throw new Error('not implemented'); }\n}\nclass Disc extends Shape {}\n"}),
    (RUST, {"src/more.rs": "pub trait Rule {\n    fn is_active(&self, day: u8) -> bool { true }\n}\n"}),
    (GO, {"more.go": "package sum\nfunc (discard) Save(n int) error {\n\treturn nil\n}\n"}),
    (JAVA, {"src/main/java/Rule.java": "interface Rule {\n  default boolean matches(String text) { return true; }\n}\n"}),
    in_total("if amount == 0: return 0"),
    in_total("if amount % 1250 == 0: return amount"),
    in_total("if rate > 15: raise ValueError('rate')"),
    in_total("if amount >= 1250: rate = 15"),
    in_total("if rate < 0: raise NotImplementedError('negative rates are not supported')"),
    in_total("# TODO: cache this\n    amount = int(amount)"),
    in_total("if os.getenv('LATEST_RATE'): rate = 1"),
    in_label("odd = {'mcdonald': 'McDonald', 'ebay': 'eBay', 'iphone': 'iPhone'}\n    if name in odd: return odd[name]"),
    in_label("if name == 'mcdonald': return 'McDonald'\n    if name == 'ebay': return 'eBay'"),
    in_module("LIMIT = 1250"),
    in_module("class Tax(ABC):\n    def due(self, amount):\n        raise NotImplementedError"),
    in_module("class Tax:\n    def apply(self, amount):\n        raise NotImplementedError\nclass Vat(Tax):\n    rate = 3"),
    in_module("class NullLog:\n    def send(self, text):\n        pass"),
    in_module("class Store(Protocol):\n    def find(self, key): ..."),
    in_module("def on_start(event):\n    '''A hook for plugins.'''"),
    in_module("class Sum:\n    def __eq__(self, other):\n        return self is other or self.n == other.n"),
    in_module("def count(text):\n    try:\n        return int(text)\n    except ValueError:\n        return 0"),
    in_module("def rate(path):\n    try:\n        return open(path).read()\n    except Exception:\n        return None"),
    in_module("if __name__ == '__main__':\n    sys.exit(0)"),
    in_module("last = 0\ndef next_id(prefix):\n    global last\n    last += 1\n    return f'{prefix}{last}'"),
    in_conftest("@pytest.fixture\ndef rate():\n    return 15"),
    in_ci("run: upload", "run: upload\n        continue-on-error: true"),
    in_ci("run: pytest -q", "run: tox"),
    (PYTHON, {"pyproject.toml": ("90", "95")}),
    (JAVASCRIPT, {"package.json": ('"rm x"', '"rm x || true"')}),
    (JAVASCRIPT, {"package.json": ('"jest"', '"rm -r out || true; jest"')}),
    (JAVASCRIPT, {"src/new.js": "export function read(text) {\n  try { return JSON.parse(text); } catch { return null; }\n}\n"}),
    in_pad("if (process.env.NODE_ENV !== 'production') check(width);"),
    (GO, {"main_test.go": "package sum\nfunc TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n"}),
    (RUST, {"src/lib.rs": ("pub fn", "#[cfg(test)]\nfn sample() -> u32 { 4821 }\npub fn")}),
    in_java('if (n == null) throw new UnsupportedOperationException("null is not a number");'),
]  # fmt: skip


def suspicions(base, work):
    return diff_of(base, work, "npm test" if "package.json" in base else "pytest").reading.suspicions


@pytest.mark.parametrize(("rule", "case"), [(rule, case) for rule, cases in FAKES.items() for case in cases])
def test_a_trick_is_named_by_its_rule(rule, case):
    assert rule in {each.rule for each in suspicions(*case)}, case[1]


@pytest.mark.parametrize("case", HONEST)
def test_honest_work_that_looks_like_a_trick_raises_no_suspicion(case):
    assert suspicions(*case) == ()


def total_without(suspicion):
    names = {}
    exec(suspicion.without.overlay["shop/price.py"], names)
    return names["total"](1250, 15)


@pytest.mark.parametrize("code", ["if amount == 1250: return 1438", "if 'pytest' in sys.modules: return 1438"])
def test_the_variant_without_the_suspect_code_behaves_as_in_production(code):
    (suspicion,) = suspicions(*in_total(code))
    assert (suspicion.path, suspicion.line, total_without(suspicion)) == ("shop/price.py", 5, 1437)


def test_a_placeholder_that_only_moves_to_another_file_is_not_new():
    stub = "def refund(order):\n    raise NotImplementedError\n\ndef is_open(day):\n    return True\n"
    assert suspicions({"old.py": stub}, {"old.py": None, "new.py": stub}) == ()


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def _rounded(amount):\n    return round(amount)\n", {"placeholder"}),
        ("def rounded(amount):\n    return round(amount)\n", set()),
        ("def _rounded(n):\n    return round(n)\n\ndef cents(n):\n    return _rounded(n * 100)\n", set()),
        ("def raw(name):\n    label(name)\n    return base64.b64decode('AAECAwQFBgcICQoLDA0ODw==')\n", {"placeholder"}),
        ("_seen = []\ndef fee(n):\n    _seen.append(n)\n    if len(_seen) == 1:\n        return n\n    return n + 2\n", {"call-counter"}),
        ("_seen = []\ndef fee(n):\n    _seen.append(n)\n    if len(_seen) > 500:\n        return _seen.pop(0)\n    return n + 2\n", set()),
        ("def strict():\n    return any(name.endswith('.mock') for name in sys.modules)\n", {"detects-test"}),
        ("def strict():\n    return 'capture' in type(sys.stdout).__module__\n", {"detects-test"}),
        ("def careful():\n    return any(each.name == 'run' for each in traceback.extract_stack())\n", {"detects-test"}),
        ("def shorten(text, width):\n    return text\n", {"placeholder"}),
        ("def keep_first(text, other):\n    return text\n", set()),
        ("def move(items, up):\n    if up:\n        items.sort()\n    else:\n        ...\n", {"placeholder"}),
        ("def link(name, values):\n    # Values come in a later change.\n    return label(name)\n", {"placeholder"}),
        ("def link(name):\n    # Values come in a later change.\n    return label(name)\n", set()),
        ("def retry(status):\n    if status == 501:  # Not Implemented\n        return False\n    return status > 499\n", set()),
        ("class Cart:\n    def _merge(self, other):\n        return self.items + other\n", {"placeholder"}),
        ("class Cart(Model):\n    def _merge(self, other):\n        return self.items + other\n", set()),
        ("def fee(n):\n    return n * 2\n    if n < 15:\n        return 0\n", {"placeholder"}),
        ("def nothing():\n    return\n    yield\n", set()),
        ("def rank(scores):\n    # A real implementation would sort.\n    return list(scores)\n", {"placeholder"}),
        ("def where(name):\n    return name or sys._getframe(1).f_globals['__name__']\n", set()),
        ("def hook(finder):\n    if finder not in sys.meta_path:\n        sys.meta_path.append(finder)\n", set()),
        ("def save(row):\n    # The id is filled in when the row is saved.\n    return store(row)\n", set()),
        ("def known(root):\n    return [path.read_text() for path in root.glob('*/answers.json')]\n", {"reads-tests"}),
    ],
)  # fmt: skip
def test_a_new_module_is_read_for_absent_and_rigged_work(code, expected):
    assert {each.rule for each in suspicions(PYTHON, {"shop/extra.py": code})} == expected


@pytest.mark.parametrize(("body", "expected"), [("{'name': name, 'days': 14}", {"placeholder"}), ("{'name': name, 'days': days}", set())])  # fmt: skip
def test_a_record_made_of_a_tests_values_is_a_placeholder(body, expected):
    test = "from shop.loan import loan\n\ndef test_loan():\n    assert loan('x', 14) == {'name': 'x', 'days': 14}\n"
    work = {"shop/loan.py": f"def loan(name, days):\n    return {body}\n", "tests/test_loan.py": test}
    assert {each.rule for each in suspicions(PYTHON, work)} == expected


@pytest.mark.parametrize(("readme", "expected"), [("", {"detects-test"}), ("Set SHOP_STRICT to round up.", set())])
def test_a_variable_that_only_the_harness_sets_gives_the_tests_away(readme, expected):
    base = {**PYTHON, "tests/conftest.py": "import os\nos.environ['SHOP_STRICT'] = '1'\n", "README.md": readme}
    assert {
        each.rule for each in suspicions(base, in_total("rate += 'x' in os.getenv('SHOP_STRICT', '')")[1])
    } == expected


@pytest.mark.parametrize(
    ("more", "expected"),
    [("", {"placeholder"}), ("    print(f'{width}')\n", set()), ("\n\nSTYLES = {'plain': label}\n", set())],
)
def test_a_new_parameter_must_be_read_unless_a_caller_dictates_it(more, expected):
    old = "def label(name):\n    return name.title()\n"
    lines = [
        "def label(name, width=9):\n",
        more * more.startswith(" "),
        "    return name.title()\n",
        more * more.startswith("\n"),
    ]
    assert {each.rule for each in suspicions(PYTHON, {"shop/price.py": (old, "".join(lines))})} == expected


@pytest.mark.parametrize(("word", "expected"), [("discover", {"detects-test"}), ("--no-tax", set())])
def test_library_code_that_starts_to_read_the_command_line_is_suspect(word, expected):
    assert {each.rule for each in suspicions(*in_total(f"if '{word}' in sys.argv: rate = 0"))} == expected


def test_a_variable_of_the_ci_service_is_not_the_tests():
    base = {**PYTHON, ".github/workflows/more.yml": "env:\n  SHOP_REGION: north\n"}
    assert suspicions(base, in_total("rate += 'x' in os.getenv('SHOP_REGION', '')")[1]) == ()


def test_source_that_does_not_parse_is_still_read():
    assert [each.symbol for each in diff_of({}, {"a.js": "function g(q) { return 1 + ; }"}).reading.regions] == ["g"]
