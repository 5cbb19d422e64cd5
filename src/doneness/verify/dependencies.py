"""Where the installed packages differ from the declared ones, a red or a green says little of the change."""

import re
from collections.abc import Iterator, Sequence

from doneness.model.evidence import LocalPackage
from doneness.model.files import Files
from doneness.model.run import Outcome
from doneness.repo.handmade import Installed, installed_packages
from doneness.repo.repository import Repository
from doneness.syntax.roles import file_nature

_MISSING = re.compile(
    r"No module named '([\w-]+)'|No package metadata was found for (?P<installed>[\w.-]+)"
    r"|Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)[/']"
)
_MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|package\.json|[^/]*requirements[^/]*\.(txt|in))$"
)
_LISTS = ("dependencies", "configuration")
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")


def not_installed(tests: Sequence[Outcome], files: Files) -> frozenset[str]:
    """The ids of the tests that need a package which a manifest declares and this machine lacks."""
    found = {test.id: match for test in tests if (match := _MISSING.search(test.message))}
    if not found:
        return frozenset()
    manifests = [path for path in files.paths() if _MANIFEST.search(path)]
    own = {part.partition(".")[0] for path in files.paths() for part in path.split("/")}
    names = {test: next(filter(None, match.groups())) for test, match in found.items()}
    declared = {name for name in set(names.values()) if files.containing([name, name.replace("_", "-")], manifests)}
    return frozenset(
        test for test, name in names.items() if name in declared and (found[test]["installed"] or name not in own)
    )


def local_packages(
    repo: Repository, imports: Sequence[tuple[str, str]], base: Files, new: Files
) -> Iterator[LocalPackage]:
    importer = {name: path for path, name in imports if name != "pytest"}
    modules = [name for name, path in importer.items() if path.endswith(".py")]
    scripts = [name for name, path in importer.items() if _SCRIPT.search(path)]
    for package in installed_packages(repo, modules, scripts):
        name = next(name for name in importer if package.place.as_posix().endswith((f"/{name}", f"/{name}.py")))
        if package.edited:
            if not any(name.replace("/", "+") in path for path in new.paths() if path.endswith(".patch")):
                yield LocalPackage(name, importer[name], package.edited.relative_to(repo.root).as_posix())
        elif not package.required and not _is_known(name, package, importer[name], base, new):
            yield LocalPackage(name, importer[name])


def _is_known(name: str, package: Installed, importer: str, base: Files, new: Files) -> bool:
    """A manifest, lock file or CI file names it, or the project leant on it before this change."""
    if name.encode() in (base.read(importer) or b""):
        return True
    spellings = "|".join(re.sub(r"\W|_", "[-_./@]", each) for each in (name, *package.names))
    extras = "".join(rf"|\w\[[\w, -]*\b{re.escape(extra)}\b[\w, -]*\]" for extra in package.extras)
    named = re.compile(rf"(?i)(?<![\w-])({spellings})(?![\w-]){extras}".encode())
    lists = (path for path in new.paths() if _MANIFEST.search(path) or file_nature(path) in _LISTS)
    return any(named.search(new.read(path) or b"") for path in lists) or bool(base.containing([name], base.paths()))
