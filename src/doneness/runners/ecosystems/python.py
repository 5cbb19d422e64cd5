"""Python packages: pytest, unittest and Django, in the project's own environment."""

import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator

from doneness.runners.ecosystems.project import Package, Project, by_owner, join, parent, strings, table, upwards

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py", "pytest.ini", "tox.ini")
TEST_FILE = r"test\w*\.py|\w+_tests?\.py"
SETTINGS: tuple[str, ...] = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "Pipfile")
SETTINGS += ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "requirements/dev.txt")
DJANGO_SCRIPTS = ("runtests.py", "tests/runtests.py")
SAMPLED_FILES = 20


def find_packages(project: Project) -> Iterator[Package]:
    # A manifest in a folder of tests, like a Django project made for them, belongs to the package above.
    found = [folder for folder in project.folders_with(*MANIFESTS) if not re.search(r"(^|/)tests?$", folder)]
    folders = [folder for folder in found if _is_package(project, folder)]
    tests = by_owner(project.named(TEST_FILE), ["", *folders])
    shared_run = any(_is_collected_from_root(project, folder) for folder in folders if folder)
    for folder in dict.fromkeys(["", *folders]):
        own = [path for paths in tests.values() for path in paths] if shared_run else tests.get(folder, [])
        command = "" if shared_run and folder else _test_command(project, folder, own, folders)
        check = _type_check(project, folder) if folder in folders else ""
        name, needs = _requirements(project, folder)
        yield Package(folder, command or check, bool(command), name, needs)


def _is_package(project: Project, folder: str) -> bool:
    """A module that happens to be called setup.py or manage.py has an __init__.py beside it."""
    return not folder or not project.has(folder, "__init__.py") or project.has(folder, "pyproject.toml")


def _is_collected_from_root(project: Project, folder: str) -> bool:
    """The root's pytest settings name this package's tests, and the package has no settings of its own."""
    options = table(project.toml("", "pyproject.toml"), "tool", "pytest")
    named = strings(table(options, "ini_options").get("testpaths") or options.get("testpaths"))
    covered = any(path.split("/")[0] == folder.split("/")[0] for path in named)
    return covered and not _configures_pytest(project, folder)


def _configures_pytest(project: Project, folder: str) -> bool:
    sections = re.search(r"^\[(tool[.:])?pytest", _settings(project, folder), re.MULTILINE)
    return bool(sections) or project.has(folder, "pytest.ini", ".pytest.ini", "pytest.toml")


def _settings(project: Project, folder: str) -> str:
    return "\n".join(project.text(folder, name) for name in SETTINGS)


def _test_command(project: Project, folder: str, tests: list[str], packages: list[str]) -> str:
    python, settings = _python(project, folder), _settings(project, folder)
    configured = _configures_pytest(project, folder)
    lacks_pytest = _lacks_pytest(project, folder, python)
    if lacks_pytest:
        # Then whatever needs pytest outside the tests' own folder is some other job, such as profiling.
        tests = [path for path in tests if re.search(r"(^|/)tests?/", path)] or tests
    sources = [project.text(path) for path in tests[:SAMPLED_FILES]]
    has_tests = any(re.search(r"^\s*(async )?def test|TestCase|doctest", source, re.MULTILINE) for source in sources)
    if not (has_tests or len(tests) > SAMPLED_FILES or (configured and re.search("python_files|--doctest", settings))):
        return ""
    if not configured and not re.search(r"pytest[-_]django", settings):
        if project.has(folder, "manage.py"):
            return f"{python} manage.py test"
        if script := next((name for name in DJANGO_SCRIPTS if project.has(folder, name)), ""):
            return f"{python} {script}"
        if project.has(folder, "tests/manage.py"):
            return f"{python} tests/manage.py test"
    plain = any(re.search(r"^(async )?def test|^(import|from) pytest|^class Test\w*:", s, re.M) for s in sources)
    named = "pytest" in settings and not lacks_pytest
    if configured or plain or named or project.has(folder, "conftest.py", "tests/conftest.py"):
        nested = [other for other in packages if other and folder in upwards(parent(other))]
        outermost = [] if configured and "testpaths" in settings else _outermost(nested)
        ignored = (shlex.quote("--ignore=" + posixpath.relpath(other, folder or ".")) for other in outermost)
        return " ".join([f"{python} -m pytest", *ignored])
    return f"{python} -m unittest{_discovery(project, folder, tests)}"


def _lacks_pytest(project: Project, folder: str, python: str) -> bool:
    program = shlex.split(python)[0]
    packages = project.checkout / folder / program.removesuffix("bin/python")
    return program.endswith("/bin/python") and not any(packages.glob("lib/*/site-packages/pytest"))


def _outermost(folders: list[str]) -> list[str]:
    known = set(folders)
    return [folder for folder in folders if known.isdisjoint(upwards(parent(folder)))]


def _discovery(project: Project, folder: str, tests: list[str]) -> str:
    """Discovery enters only packages, and by default loads only test*.py."""
    start = posixpath.commonpath([parent(path) for path in tests]) if tests else folder
    while start != folder and project.has(start, "__init__.py"):
        start = parent(start)
    options = "" if start == folder else " -s " + shlex.quote(posixpath.relpath(start, folder or "."))
    if not any(posixpath.basename(path).startswith("test") for path in tests):
        options += " -p '*_test*.py'"
    return " discover" + options if options else ""


def _python(project: Project, folder: str) -> str:
    for place in upwards(folder):
        for name in (".venv", "venv", "env"):
            python = join(place, f"{name}/bin/python")
            if (project.checkout / python).exists():
                return shlex.quote(posixpath.relpath(python, folder or "."))
        if project.has(place, "uv.lock") and shutil.which("uv"):
            return "uv run python"
        if project.has(place, "poetry.lock") and shutil.which("poetry"):
            return "poetry run python"
    return "python" if shutil.which("python") else "python3"


def _type_check(project: Project, folder: str) -> str:
    configured = "[tool.mypy]" in project.text(folder, "pyproject.toml") or project.has(folder, "mypy.ini")
    return f"{_python(project, folder)} -m mypy ." if configured else ""


def _requirements(project: Project, folder: str) -> tuple[str, tuple[str, ...]]:
    """The package's name, and each word of its manifests that could name another."""
    manifest = project.toml(folder, "pyproject.toml")
    name = table(manifest, "project").get("name") or table(manifest, "tool", "poetry").get("name")
    settings = _settings(project, folder)
    if not name and (declared := re.search(r"""\bname\s*=\s*["']?([\w.-]+)""", settings)):
        name = declared[1]
    words = re.findall(r"""(?:^\s*|["']|\.\./)([A-Za-z][\w.-]*)""", settings, re.MULTILINE)
    return canonical(str(name or "")), tuple(map(canonical, words))


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
