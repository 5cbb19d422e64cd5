"""Made-up repositories to measure on."""

import time
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from timing import run

TESTS = "python -m pytest -q"
_edits = count(2)


def write(root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def create(root: Path, files: Mapping[str, str]) -> Path:
    """With these files committed, and tagged `base`."""
    write(root, {".gitignore": "__pycache__/\n.pytest_cache/\n", **files})
    if len(files) > 500:
        time.sleep(1)  # git reads again the files of the second in which its index was written
    run("git init -q -b main && git add -A && git commit -qm base && git tag base", root)
    return root


def assets(files: int) -> dict[str, str]:
    return {f"assets/{number // 100}/{number}.txt": f"{number}\n" for number in range(files)}


def _module(offset: int) -> str:
    return f"def total(limit):\n    return sum(n * n % 7 for n in range(limit)) + {offset} * (limit < 0)\n"


def package(modules: int = 3, cases: int = 5, work: int = 10) -> dict[str, str]:
    """Modules with pytest tests, each of which loops `work` times."""
    expected = sum(n * n % 7 for n in range(work))
    body = "".join(f"\n\ndef test_{case}():\n    assert total({work}) == {expected}\n" for case in range(cases))
    files = {"pytest.ini": "[pytest]\ntestpaths = tests\n", "app/__init__.py": ""}
    for number in range(modules):
        files[f"app/part{number}.py"] = _module(1)
        files[f"tests/test_part{number}.py"] = f"from app.part{number} import total\n{body}"
    return files


def edit(root: Path) -> None:
    """One source file and one test file of a `package`, different each time so that nothing comes from a cache."""
    offset = next(_edits)
    run("git checkout -q base -- tests/test_part0.py", root)
    (root / "app/part0.py").write_text(_module(offset))
    with (root / "tests/test_part0.py").open("a") as file:
        file.write(f"\n\ndef test_negative():\n    assert total(-1) == {offset}\n")
