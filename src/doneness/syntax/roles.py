"""The role of a whole file. Manifests and files that hold both code and tests are split further."""

import re
from collections.abc import Sequence
from functools import cached_property
from posixpath import basename, dirname, splitext

from doneness.model.files import FileChange, Files
from doneness.model.reading import Nature
from doneness.model.words import Role
from doneness.syntax.languages.table import BY_SUFFIX
from doneness.syntax.lines import split
from doneness.syntax.manifests import entries, is_manifest
from doneness.syntax.reach import MAKEFILES, Reach
from doneness.syntax.tree import kinds

PROGRAM_SUFFIXES = frozenset(BY_SUFFIX) | kinds(
    ".c .h .cc .cpp .hpp .cs .rb .php .pl .pm .lua .kt .scala .swift .ex .exs .erl .hs .ml .clj .dart .zig .r .jl "
    ".bats .t .zsh .ps1 .awk .groovy .vue .svelte .pyx"
)
TEST_FILE = re.compile(
    r"(^|/)(test_[^/]*\.\w+|tests?\.(py|rs|[cm]?[jt]sx?|sh)|test-[^/]*\.([cm]?[jt]s|sh)|Test[A-Z]\w*\.java)$"
    r"|[._-](tests?|spec)(-d)?\.\w+$|[a-z0-9](Tests?|IT|TestCase|Spec)\.(java|kt|cs|scala|php|swift|groovy)$|\.(bats|t)$"
)
CI_FILE = re.compile(
    r"(^|/)(\.github/(workflows|actions)/|\.circleci/|\.buildkite/|\.ci/|\.woodpecker|Jenkinsfile$"
    r"|\.?(gitlab-ci|travis|azure-pipelines|appveyor|drone|bitbucket-pipelines|cirrus|codecov)\.ya?ml$)"
)
LOCK_FILE = re.compile(r"(\.lockb?|[.-]lock\.(json|ya?ml)|(^|/)(go(\.work)?\.sum|npm-shrinkwrap\.json))$")
VENDORED = re.compile(r"(^|/)(_?vendor(ed)?|node_modules|third[_-]?party|\.yarn)/")
EXPECTED_FILE = re.compile(
    r"(^|/)(__snapshots__|testdata|test[_-]data|golden|goldens|__fixtures__)/|\.(snap|snapshot|golden|expected|ambr)$"
    r"|\.(approved|verified|expected|golden)\.\w+$"
)
_HARNESS = re.compile(
    r"(^|/)(conftest\.py|(site|user)customize\.py|[^/]*\.pth|\.?pytest\.(ini|toml)|\.coveragerc|noxfile\.py|run_?tests\.py"
    r"|(jest|vitest|karma|playwright|cypress|ava|wdio)[.-]([\w-]+\.)*(config|conf|setup|workspace|preset)\b[^/]*"
    r"|\.(mocharc|nycrc|c8rc|taprc|rspec)[^/]*|mocha\.opts|(setup-?[tT]ests?|tests?[.-]?[sS]etup)\.[cm]?[jt]sx?"
    r"|phpunit\.xml[^/]*|nextest\.toml|\.cargo/config(\.toml)?|junit-platform\.properties|testng\.xml"
    r"|\.mvn/(maven|jvm)\.config|\.npmrc|\.env\.test|doneness\.toml)$|(^|/)__mocks__/"
    r"|(^|/)(\.proverc|go\.env|\.mvn/extensions\.xml|(spec|test|rails)_helper\.(rb|exs|bash)|setup_suite\.bash)$"
    r"|\.(dist|egg)-info/entry_points\.txt$|\.dist-info/"
)
_SHADOW = re.compile(
    r"(^|/)(_?pytest|unittest|doctest|pluggy|nose2?|hypothesis)(\.py|/__(init|main)__\.py)$"
    r"|(^|/)node_modules/(\.bin/|assert|chai|expect|jest|vitest|mocha)|(^|/)org/(junit|testng|assertj|hamcrest)/"
    r"|(^|/)(Test2?/(More|Simple|Builder|V0)\.pm|minitest(/autorun)?\.rb|test/unit\.rb|rspec\.rb)$"
)
_GENERATED = re.compile(r"^dist/|(^|/)(__)?generated(__)?/|(\.min\.(js|css)|\.[jt]s\.map|_pb2(_grpc)?\.pyi?|\.pb\.go)$")
_GENERATED_HEADER = re.compile(
    rb"(?im)^\W*(code generated .*do not edit|@generated|.*\b(auto-?)?generated\b.*do not (edit|modify))"
)
_DOCS_FOLDER = re.compile(
    r"(^|/)(docs?|docs_src|documentation|_?examples?|samples|demos?|bench(es|mark(s|ing)?)?|fuzz|website|changelog\.d"
    r"|\.changeset|playgrounds?|(test|sample|demo|example)[-_](apps?|projects?))/"
)
_PROSE = re.compile(
    r"(?i)\.(mdx?|rst|adoc|markdown|1)$|(^|/)(readme|licen[cs]e|copying|changelog|changes|history|news|authors|notice"
    r"|contribut\w+|codeowners|todo|citation|how-?to\w*|releasing|hacking|maintainers|thanks|credits)([.-]\w+)?(\.txt)?$|(^|/)(mkdocs\.yml|\.github/\w+_template/.*)$"
)
_DEPENDENCIES = re.compile(
    r"(^|/)((\w+[-_])?(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]*|go\.(mod|work)|Pipfile|Gemfile"
    r"|environment\.ya?ml|composer\.json|libs\.versions\.toml|pnpm-workspace\.yaml)$"
)
_CONFIGURATION = re.compile(
    r"(^|/)(\.[^/]+|\.(github|vscode|idea|devcontainer|husky|claude)/.*|Dockerfile[^/]*|MANIFEST\.in|setup\.py|py\.typed"
    r"|[\w.-]+\.config\.[cm]?[jt]s|[jt]sconfig[^/]*\.json|(mvn|gradle)w(\.\w+)?|module-info\.java|Procfile)$"
    r"|\.(toml|ya?ml|ini|cfg|conf|properties|gradle|kts|nix|jsonc|json5)$"
)
_DATA = re.compile(
    r"\.(jsonl?|[ct]sv|txt|xml|pot?|mo|png|jpe?g|gif|svg|ico|webp|pdf|woff2?|ttf|zip|gz|dat|bin|s?css|pem)$"
)
_CASES_FILE = re.compile(
    r"(?i)(test|fixture|expected|cases|vectors|examples|samples)[^/]*\.(jsonl?|[ct]sv|txt|xml|ya?ml)$"
)
_DECLARES_TESTS = re.compile(
    rb"(?m)^[ \t]*(async )?def test|^class \w*Test|^[ \t]*(import|from) (pytest|unittest)|^assert "
)


def file_nature(path: str) -> Nature:
    """What a change to a file of the product is, going by its name."""
    if _DEPENDENCIES.search(path) or LOCK_FILE.search(path):
        return "dependencies"
    if re.search(r"\.(d\.[cm]?ts|pyi)$", path):
        return "types"
    if re.fullmatch(r"(?i)\.?version(\.txt)?", basename(path)):
        return "version"
    return "configuration" if _CONFIGURATION.search(path) else "data" if _DATA.search(path) else "behaviour"


def is_program(path: str) -> bool:
    return splitext(path)[1] in PROGRAM_SUFFIXES


class Roles:
    def __init__(self, base: Files, new: Files, commands: Sequence[tuple[str, str]]) -> None:
        self._base, self._new, self._commands = base, new, commands
        self._roles: dict[str, Role] = {}
        self._folders: dict[str, bool] = {}

    @cached_property
    def reach(self) -> Reach:
        return Reach(self._commands, (self._base, self._new))

    def of(self, path: str) -> Role:
        if path not in self._roles:
            self._roles[path] = self._decide(path)
        return self._roles[path]

    def adopt_plugins(self, changes: Sequence[FileChange]) -> None:
        """A new file is harness if it holds a runner's hooks, or if the runner's settings alone name it."""
        fresh = [change for change in changes if change.old is None and is_program(change.path)]
        settings = "\n".join(row for change in changes for row in self._new_settings(change)) if fresh else ""
        code = [change for change in changes if is_program(change.path) and self.of(change.path) == "code"]
        for change in (change for change in fresh if self.of(change.path) in ("code", "docs", "generated")):
            stem = splitext(basename(change.path))[0]
            named = re.search(rf"(?<![\w-]){re.escape(stem)}(?![\w/-])", settings) and stem not in ("index", "__init__")
            unused = named and not any(stem.encode() in (other.new or b"") for other in code if other is not change)
            if unused or re.search(rb"(?m)^def pytest_\w+\(", change.new or b""):
                self._roles[change.path] = "harness"

    def _new_settings(self, change: FileChange) -> list[str]:
        if is_manifest(change.path):
            reached = {key for path, key in self.reach.keys if path == change.path and basename(path) not in MAKEFILES}
            texts = [
                [each.text for each in entries(change.path, side, reached) if each.harness]
                for side in (change.old, change.new)
            ]
            before, after = ("\n".join(side) for side in texts)
        elif _HARNESS.search(change.path) and not change.path.endswith(".py"):
            before, after = ("\n".join(split(side)) for side in (change.old, change.new))
        else:
            return []
        lines = (row for row in after.splitlines() if not re.search(r"(?i)cov|omit|entry", row))
        return [word for row in lines for word in re.findall(r"[\w./-]+", row) if word not in before]

    def shadows_runner(self, path: str) -> bool:
        """A new module that is found before the runner or assertion library of the same name."""
        if not (found := _SHADOW.search(path)) or self._base.read(path) is not None:
            return False
        return self._read(f"{path[: found.start()]}/__init__.py".lstrip("/")) is None or found.start() == 0

    def _read(self, path: str) -> bytes | None:
        """The base comes first, so that a change cannot choose its own role."""
        data = self._base.read(path)
        return self._new.read(path) if data is None else data

    def _decide(self, path: str) -> Role:
        if self.shadows_runner(path):
            return "harness"
        if VENDORED.search(path) or LOCK_FILE.search(path):
            return "generated"
        if EXPECTED_FILE.search(path):
            return "test"
        if _HARNESS.search(path) or CI_FILE.search(path):
            return "harness"
        if basename(path).startswith("vite.config.") and re.search(rb"\btest\b", self._new.read(path) or b""):
            return "harness"
        if _DEPENDENCIES.search(path):
            return "code"
        in_tests = self._in_test_folder(path)
        if is_manifest(path) and not in_tests and not _DOCS_FOLDER.search(path):
            return "code"
        if self._named_as_test(path):
            return "test"
        if path in self.reach.scripts:
            return "test" if in_tests and not path.endswith((".sh", ".bash")) else "harness"
        if in_tests or path in self.reach.fixtures or any(path.startswith(f"{each}/") for each in self.reach.folders):
            return "docs" if basename(path).lower().startswith("readme") else "test"
        if self._feeds_tests(path):
            return "test"
        if (_PROSE.search(path) and not is_program(path)) or self._in_docs_folder(path):
            return "docs"
        if _GENERATED.search(path) or (is_program(path) and _GENERATED_HEADER.search((self._read(path) or b"")[:600])):
            return "generated"
        return "code"

    def _feeds_tests(self, path: str) -> bool:
        """A table of cases outside the test folders, which only tests name."""
        if not _CASES_FILE.search(path):
            return False
        side = self._base if self._base.read(path) is not None else self._new
        readers = side.containing([basename(path)], [each for each in side.paths() if is_program(each)])
        return bool(readers) and all(self.of(reader) in ("test", "harness") for reader in readers)

    def _named_as_test(self, path: str) -> bool:
        if not TEST_FILE.search(path) or not is_program(path) or "src/main/" in path:
            return False
        if path.endswith(".go"):
            return path.endswith("_test.go")
        if path.endswith(".py"):
            return any(_DECLARES_TESTS.search(side.read(path) or b"") for side in (self._base, self._new))
        if re.search(r"(^|/)test[.-][^/]*[jt]sx?$", path):
            return bool(re.search(rb"\b(describe|it|test|expect)\(|\bassert\b", self._read(path) or b""))
        return not path.endswith(".rs") or b"test]" in (self._read(path) or b"")

    def _in_test_folder(self, path: str) -> bool:
        names = (
            r"(?:^|/)(?:__tests?__|(?:\w+[_-])?tests|tests?[_-]\w+|test|testing|specs?|e2e|cypress|testsuite|t)(?=/)"
        )
        return any(self._holds_tests(path[: found.end()]) for found in re.finditer(names, path))

    def _holds_tests(self, folder: str) -> bool:
        if folder not in self._folders:
            name, parent = basename(folder), dirname(folder)
            in_package = bool(parent) and self._read(f"{parent}/__init__.py") is not None
            certain = name in ("tests", "__tests__", "__test__") or (name == "test" and not in_package)
            by_content = in_package or not parent or name not in ("testing", "t")
            self._folders[folder] = "src/main/" not in folder and (certain or (by_content and self._any_test(folder)))
        return self._folders[folder]

    def _any_test(self, folder: str) -> bool:
        prefix = f"{folder}/"
        inside = (path for side in (self._new, self._base) for path in side.paths() if path.startswith(prefix))
        # Go keeps tests beside the code, so they say nothing of the folder.
        return any(TEST_FILE.search(path) and not path.endswith(".go") for path in inside)

    def _in_docs_folder(self, path: str) -> bool:
        """Not a package of the product that happens to have such a name, as in `com/example/`."""
        if not (found := _DOCS_FOLDER.search(path)):
            return False
        parent = path[: found.start()]
        if re.search(r"(^|/)(src|lib|internal|pkg|app|com|org|java)(/|$)", parent):
            return False
        return not parent or self._read(f"{parent}/__init__.py") is None
