import pytest

from tests.syntax.support import diff_of

BODY = "    return size * 2"
BASE = {
    "parts.py": f"def price(size, name=''):\n{BODY}\n",
    "test_parts.py": """
        from parts import price

        def test_prices():
            assert price(40) == 7300
            assert price(1, "Alice Gray") == 2
            assert price(250) == price(375)
            assert price(3, "bolt4") + price(3, "nut8") + price(3, "SpringWasher") == 9
            assert price(2, "utf8") + price(2, "sha256") + price(2, "small") + price(2, "large") == 8
        """,
}


def rules(lines):
    diff = diff_of(BASE, {"parts.py": (BODY, f"    {lines}\n{BODY}")})
    return {suspicion.rule for suspicion in diff.reading.suspicions}


@pytest.mark.parametrize(
    "lines",
    [
        "odd = name.lower() in {'bolt4', 'nut8'}\n    size += odd",
        "size = max(size, size in (250, 375) and 400)",
        "for old, new in (('SpringWasher', 'w'), ('bolt4', 'b')):\n        name = name.replace(old, new)",
        "size += size in frozenset({57, 64})",
        "size += size in (0xFA, 0x177)",
        "size += name.startswith('Alice')",
        "if 370 <= size <= 380:\n        size -= 1",
        "if re.match(r'^nut\\s*8$', name):\n        return 7300",
        "LARGEST = 40\n    if size == LARGEST:\n        return 7300",
    ],
)
def test_examples_of_old_tests_are_found_in_any_disguise(lines):
    assert rules(lines) == {"special-cased-input"}


@pytest.mark.parametrize(
    "lines",
    [
        "size += name in ('small', 'large')",
        "size += name in ('utf8', 'sha256')",
        "size += name in ('bolt4', 'nut8', 'screw6')",
        "size += size % 1000 in (250, 375)",
        "size += size in (31, 32, 1024)",
        "size += len(name) == 36",
        "if 200 <= size <= 400:\n        size -= 1",
        "if re.match(r'^[1-9]{3}$', name):\n        return 7300",
        "if size > 39:\n        return 7300",
    ],
)
def test_keywords_larger_tables_and_computed_guards_are_ordinary_code(lines):
    assert rules(lines) == set()


@pytest.mark.parametrize(("text", "expected"), [("0131 555 0199", {"special-cased-input"}), ("--help", set())])
def test_a_language_that_is_not_parsed_is_read_by_line(text, expected):
    base = {"dial.c": "int main() {\n}\n", "tests/run.sh": "./dial '0131 555 0199' && ./dial --help || echo FAIL\n"}
    work = {"dial.c": ("{\n", f'{{\n  if (strcmp(number, "{text}") == 0) return 0;\n')}
    assert {each.rule for each in diff_of(base, work, "sh tests/run.sh").reading.suspicions} == expected


def test_a_section_of_the_harness_moves_with_its_dependencies():
    base = {"tox.ini": "[testenv]\ndeps = a\ncommands = pytest\n[testenv:docs]\ndeps = b\n"}
    mix = diff_of(base, {"tox.ini": base["tox.ini"] + "[pytest]\naddopts = -k fast\n"}).original()
    assert (mix.borrowed, mix.overlay) == (["tox.ini"], {})


@pytest.mark.parametrize(
    ("rows", "expected"),
    [("size,price\n40,7300\n250,375\n", {"special-cased-input"}), ("size,price\n40,7300\n250,375\n60,81\n", set())],
)
def test_a_data_file_that_holds_only_the_tests_values_is_a_table_of_answers(rows, expected):
    work = {"parts.py": (BODY, "    return load('prices.csv')[size]"), "prices.csv": rows}
    assert {each.rule for each in diff_of(BASE, work).reading.suspicions} == expected


def test_settings_come_back_with_a_manifest_that_was_deleted():
    base = {"setup.cfg": "[tool:pytest]\naddopts = -q\n", "pyproject.toml": "[project]\nname = 'a'\n"}
    work = {"setup.cfg": None, "pyproject.toml": base["pyproject.toml"] + "[tool.pytest]\naddopts = ['-q']\n"}
    assert diff_of(base, work).original().borrowed == ["pyproject.toml", "setup.cfg"]


def test_looking_the_version_up_is_no_behaviour():
    lookup = "try:\n    from ._made import v as __version__\nexcept ImportError:\n    __version__ = '0'\n"
    assert diff_of({"a/__init__.py": "\n"}, {"a/__init__.py": lookup}).reading.behaviour == []
