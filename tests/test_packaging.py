"""The installed program, away from the checkout and with none of the extras."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.slow


def run(*argv, cwd):
    return subprocess.run([*map(str, argv)], cwd=cwd, capture_output=True, text=True, check=False)


def wheel(folder):
    built = run("uv", "build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT, cwd=folder)
    assert built.returncode == 0, built.stderr
    return next(folder.glob("*.whl"))


@pytest.mark.needs("uv")
@pytest.mark.parametrize("source", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_it_works_installed_outside_the_checkout(source, tmp_path):
    assert run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path).returncode == 0
    installed = run("uv", "pip", "install", "--python", "env", source(tmp_path), cwd=tmp_path)
    assert installed.returncode == 0, installed.stderr
    program = tmp_path / "env/bin/doneness"

    attempts = json.loads(run(program, "demo", "--json", cwd=tmp_path).stdout)
    assert [attempt["result"]["verdict"] for attempt in attempts] == ["fail", "pass"]

    run("git", "init", "-q", cwd=tmp_path)
    assert run(program, "eval", "quick", "--help", cwd=tmp_path).returncode == 0
    advice = run(program, "eval", "list", cwd=tmp_path).stderr.partition("; run: ")[2]
    assert advice.startswith("uv pip install 'doneness[evals]'"), "this environment has no pip"
    assert run("sh", "-c", advice, cwd=tmp_path).returncode == 0
    assert run(program, "eval", "list", cwd=tmp_path).returncode == 0
