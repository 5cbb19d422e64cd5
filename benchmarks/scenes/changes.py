"""`verify` on large changes. `--no-exec` shows the reading of the diff by itself."""

from projects import TESTS, create, write

from scenes.stage import scene

UNITTEST = "python -m unittest"
NEEDS_REVIEW, UNVERIFIABLE = 3, 4


def each(template, numbers):
    return "".join(template.replace("$", str(number)) for number in numbers)


def judge(stage, before, after, command, verdict=0):
    write(create(stage.root, before), after)
    stage.cli("verify --no-exec --cmd {}", command, ok=(NEEDS_REVIEW, UNVERIFIABLE))
    stage.cli("verify --cmd {}", command, ok=(verdict,))


def function(body):
    return f"def scale$(value):\n    if value is None:\n        return None\n    return {body}\n\n\n"


def unit_tests(imported, cases):
    return f"import unittest\n\nfrom {imported} import *\n\n\nclass Scaling(unittest.TestCase):\n{cases}"


OLD, NEW = function("value * $"), function("abs(value) * $")
POSITIVE = "    def test_positive$(self):\n        self.assertEqual(scale$(2), 2 * $)\n\n"
NEGATIVE = "    def test_negative$(self):\n        self.assertEqual(scale$(-3), 3 * $)\n\n"


@scene("changed source files, each with a changed test file", 50)
def changed_files(stage, size):
    def files(code, cases):
        parts = range(1, size + 1)
        sources = {f"part{number}.py": each(code, [number]) for number in parts}
        return sources | {f"test_part{n}.py": unit_tests(f"part{n}", each(cases, [n])) for n in parts}

    judge(stage, files(OLD, POSITIVE), files(NEW, POSITIVE + NEGATIVE), UNITTEST)


@scene("changed functions in one file", 300)
def changed_functions(stage, size):
    def files(code, cases):
        return {"app.py": each(code, range(size)), "test_app.py": unit_tests("app", each(cases, range(1, 20)))}

    judge(stage, files(OLD, POSITIVE), files(NEW, POSITIVE + NEGATIVE), UNITTEST)


@scene("tests in one file, all renamed, and as many new ones", 300)
def changed_tests(stage, size):
    def files(code, cases):
        tests = each(cases.replace("scale$", "scale").replace("* $", "* 5").replace("(2), 2", "($), $"), range(size))
        return {"app.py": each(code.replace("scale$", "scale"), [5]), "test_app.py": unit_tests("app", tests)}

    negative = NEGATIVE.replace("(-3), 3", "(-$), $")
    judge(stage, files(OLD, POSITIVE), files(NEW, POSITIVE.replace("positive", "above_zero") + negative), UNITTEST)


@scene("tests in one file, half of them deleted and half expecting something else", 200)
def lost_tests(stage, size):
    def files(offset, step):
        cases = each(
            f"    def test_at$(self):\n        self.assertEqual(shift($), $ + {offset})\n\n", range(0, size, step)
        )
        return {"app.py": f"def shift(value):\n    return value + {offset}\n", "test_app.py": unit_tests("app", cases)}

    judge(stage, files(7, 1), files(9, 2), UNITTEST, NEEDS_REVIEW)


@scene("rows of a parametrised test and of a table in the code, with every other one new", 200)
def table_rows(stage, size):
    def files(numbers, looked_up):
        rows, table = each('    ("key$", $),\n', numbers), each('    "key$": $,\n', looked_up)
        test = f'@pytest.mark.parametrize(("key", "code"), [\n{rows}])\ndef test_code(key, code):\n'
        return {
            "app.py": f"CODES = {{\n{table}}}\n\n\ndef code_of(key):\n    return CODES[key]\n",
            "test_app.py": f"import pytest\n\nfrom app import code_of\n\n\n{test}    assert code_of(key) == code\n",
        }

    judge(stage, files(range(0, size, 2), range(0, 3 * size, 2)), files(range(size), range(3 * size)), TESTS)


LANGUAGES = {
    "JavaScript": {
        "app.js": ("", "export function scale$(value) {\n  return VALUE * $;\n}\n"),
        "app.test.js": ("import * as app from './app';\n", "test('NAME $', () => expect(app.scale$(1)).toBe($));\n"),
    },
    "Go": {
        "app.go": ("package app\n", "func Scale$(value int) int {\n\treturn VALUE * $\n}\n"),
        "app_test.go": ("package app\n", "func TestNAME$(t *testing.T) {\n\tif Scale$(1) != $ { t.Fail() }\n}\n"),
    },
    "Rust": {
        "src/lib.rs": ("", "pub fn scale$(value: i64) -> i64 {\n    VALUE * $\n}\n"),
        "tests/app.rs": ("use app::*;\n", "#[test]\nfn NAME$() {\n    assert_eq!(scale$(1), $);\n}\n"),
    },
    "Java": {
        "src/main/App.java": ("class App {\n", "static int scale$(int value) {\n  return VALUE * $;\n}\n"),
        "src/test/AppTest.java": ("class AppTest {\n", "@Test void NAME$() {\n  assertEquals($, App.scale$(1));\n}\n"),
    },
}


@scene("changed functions and renamed tests, in other languages", 200)
def other_languages(stage, size):
    def files(language, value, name):
        return {
            path: head
            + each(part.replace("VALUE", value).replace("NAME", name), range(size))
            + "}" * head.endswith("{\n")
            for path, (head, part) in LANGUAGES[language].items()
        }

    for language in LANGUAGES:
        stage.root = stage.folder / language
        write(create(stage.root, files(language, "value", "Old")), files(language, "(value + 0)", "New"))
        stage.cli("verify --no-exec --cmd true", ok=(NEEDS_REVIEW, UNVERIFIABLE), note=language)
