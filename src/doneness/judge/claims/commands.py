"""What a recorded shell line did, as far as its words show. It is only ever read."""

import re
from collections.abc import Iterator
from functools import lru_cache
from posixpath import basename
from typing import Literal, NamedTuple

Purpose = Literal["tests", "build", "lint", "types", "script"]
"""`script` runs code of the project's or the agent's own, which may check anything."""

LONGEST_LINE = 20_000

_HEREDOC = re.compile(r"(?<!<)<<-? ?['\"]?(\w+)['\"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(r"""\d?>&\d|&?\d?>>?|&&|\|[|&]?|[;&\n()]|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;&|()>])+""")
_JOINS = frozenset({"&&", "||", "|", "|&", ";", "&", "\n"})
_WRAPPER = re.compile(
    r"(?:(?:\w+=\S*|env|time|nice|nohup|sudo|exec|command|xvfb-run|npx|bunx|uvx|do|then|if|[{!]|timeout(?: -\S+)* \S+"
    r"|(?:uv|poetry|pipenv|pdm|hatch|rye|pixi|conda|bundle|pnpm|npm|yarn) (?:exec|dlx)|coverage run(?: --\S+)*(?: -m)?"
    r"|(?:uv|poetry|pipenv|pdm|hatch|rye|pixi|conda) run|docker(?:[ -]compose)? (?:exec|run)(?: -\S+)* \S+"
    r"|(?:\S*/)?(?:python[\d.]*|py)(?: -[WX] \S+| -[a-ln-zA-Z]+)*+ -m) (?:(?:--with|--extra|--group|-n|-u) \S+ "
    r"|-\S+ )*+)*+"
)
_NODE = r"(?:npm|pnpm|yarn|bun|deno|turbo|nx)(?: (?:--prefix|--filter|-C|-w|workspace) \S+| -\S+)*+(?: run| task)?"
_MAKE = r"(?:make|just|task|rake|mvnw?|gradlew?|sbt)(?: \S+)*? :?(?:\w+:)*"
_PURPOSES: dict[Purpose, str] = {
    "tests": r"(?:py\.?test|unittest|nosetests|jest|vitest(?: run)?|mocha|ava|rspec|phpunit|ctest|tox|nox|prove|bats"
    r"|gotestsum|node(?: -\S+)* --test|cargo(?: \+\S+)? nextest run"
    r"|(?:go|cargo(?: \+\S+)?|dotnet|mix|swift|flutter|dart|bazel|playwright|rails|hatch|zig build) test"
    rf"|{_NODE} (?:t|tests?(?::\S+)?)|{_MAKE}(?:tests?|check|verify|spec)"
    r"|(?:(?:python[\d.]*|bash|sh) )?(?:\S*/)?(?:manage\.py test|setup\.py test|run_?-?tests?\.\w+|tests?\.sh))",
    "types": rf"(?:mypy|pyright|basedpyright|tsc|vue-tsc|ty check|cargo check|(?:{_NODE} "
    rf"|{_MAKE})(?:check[:-])?type\S*)",
    "lint": r"(?:ruff|eslint|flake8|pylint|biome|oxlint|golangci-lint|shellcheck|rubocop|pre-commit|go vet"
    r"|cargo clippy"
    rf"|(?:{_NODE} |{_MAKE})lint\S*)",
    "build": r"(?:(?:go|cargo|dotnet|swift|docker|vite|next|uv|bazel) build|build|javac|gcc|g\+\+|cc|clang|rustc|cmake"
    rf"|py_compile|compileall|webpack|xcodebuild|make$|(?:{_NODE} |{_MAKE})(?:build\S*|compile|package|all))",
}
_EVERYDAY = re.compile(
    r"(?:cd|ls|cat|echo|printf|pwd|git|gh|grep|rg|find|fd|sed|awk|head|tail|wc|sort|uniq|cut|tr|diff|mkdir|touch|rm"
    r"|mv|cp"
    r"|chmod|tee|true|false|:|set|export|source|\.|which|type|test|\[|nl|tree|stat|file|sleep|date|jq|less|patch"
    r"|apply_patch"
    r"|done|fi|else|for|exit|\}|black|prettier|gofmt|isort|pip3?|uv (?:pip|sync|add)|(?:npm|pnpm|yarn) (?:install|i"
    r"|ci|add))(?: |$)"
)
_RUNS_NOTHING = re.compile(
    r" (?:--(?:version|help|collect-only|co|list|listTests|no-run|dry-run|fixtures)|-h|-list)(?: |$)"
)
_FILTERS = re.compile(
    r"-[kmtg]|-run|--(?:lf|last-failed|deselect|ignore(?:-glob)?|grep|filter|tests|test|lib|doc|bin|package|skip"
    r"|changed"
    r"|onlyChanged|test-?[nN]ame-?[pP]attern|testPath\w+|findRelatedTests)|-Dtest"
)
_TAKES_VALUE = re.compile(
    r"-[nrcoWpjseCfP]|-(?:count|timeout|tags|parallel|coverprofile)|--(?:tb|maxfail|cov\S*|config\S*|rootdir"
    r"|timeout|junit-?xml"
    r"|reporters?|color|durations|features|manifest-path|maxWorkers|settings|test-reporter|test-threads|parallel"
    r"|verbosity)"
)
_EVERYTHING = re.compile(
    r"(?:\./)?(?:\.|\.\.\.|(?:\S+/)?(?:tests?|specs?|__tests__|src|t)/?(?:\*\S*)?|discover|run|\d+)?"
)
_PROSE = re.compile(
    r"(?i)(?:\.(?:md|mdx|rst|txt|adoc|log|out|patch|diff|png|svg)|(?:^|/)(?:license|\.gitignore|changelog))$"
)


class Stage(NamedTuple):
    """One simple command of a line."""

    words: str
    """Without wrappers, redirections or the program's folder."""
    joins: tuple[str, ...]
    """The operators that follow it in the line, the nearest first and at most a few."""
    writes: tuple[str, ...]

    @property
    def purpose(self) -> Purpose | None:
        if not self.words or _RUNS_NOTHING.search(self.words):
            return None
        known = next((name for name, pattern in _PURPOSES.items() if re.match(f"{pattern}(?: |$)", self.words)), None)
        return known or (None if _EVERYDAY.match(self.words) else "script")

    @property
    def narrowed_to(self) -> tuple[str, ...]:
        """The arguments by which a test command runs only some of the tests."""
        runner = re.match(_PURPOSES["tests"] + "(?: |$)", self.words)
        rest = self.words[runner.end() :].split() if runner else []
        found, is_value = [], False
        for word in rest:
            if (
                _FILTERS.fullmatch(word.partition("=")[0])
                or (word == "-p" and self.words.startswith("cargo"))
                or (not is_value and not word.startswith("-") and "=" not in word and not _EVERYTHING.fullmatch(word))
            ):
                found.append(word)
            is_value = bool(_TAKES_VALUE.fullmatch(word)) and (word != "-s" or self.words.startswith("unittest"))
        return tuple(found)


def stages(line: str) -> list[Stage]:
    text = _HEREDOC.sub(r"\2", line[:LONGEST_LINE]).replace("\\\n", " ")
    groups: list[list[str]] = [[]]
    joins: list[str] = []
    for token in _TOKEN.findall(text):
        if token in _JOINS:
            if groups[-1]:
                joins.append(token)
                groups.append([])
        elif token not in "()":
            groups[-1].append(token)
    if not groups[-1] and joins and joins[-1] != "&":
        joins.pop()
    return [stage for n, group in enumerate(groups) if group for stage in _stages(group, tuple(joins[n : n + 20]))]


def _stages(tokens: list[str], joins: tuple[str, ...]) -> Iterator[Stage]:
    plain = [token[1:-1] if token[0] in "'\"" and token[-1] == token[0] else token for token in tokens]
    if len(plain) == 3 and re.fullmatch(r"\S*sh -l?c", " ".join(plain[:2])):
        yield from (stage._replace(joins=stage.joins + joins) for stage in stages(plain[2]))
        return
    redirects = {n for n, token in enumerate(tokens) if re.fullmatch(r"&?\d?>>?", token)}
    writes = [plain[n + 1] for n in sorted(redirects) if n + 1 < len(plain)]
    kept = [w for n, w in enumerate(plain) if not {n, n - 1} & redirects and not re.fullmatch(r"\d?>&\d", w)]
    text = " ".join(kept)
    wrapper = _WRAPPER.match(text)
    program, _, rest = text[wrapper.end() if wrapper else 0 :].partition(" ")
    words = f"{basename(program)} {rest}".strip()
    if re.match(r"(?:sed|perl)(?: -\w+)* (?:-\w*i|--in-place)|(?:tee|cp|mv) ", words):
        writes.append(kept[-1])
    elif re.match(r"(?:git apply|patch)\b(?!.*--(?:check|dry-run))", words):
        writes.append("the patched files")
    yield Stage(words, joins, tuple(writes))


@lru_cache(maxsize=1)  # each stage of a long line asks
def _handling(line: str) -> tuple[set[str], bool]:
    """The joins that hide a failure in this line, and whether it ends by failing on purpose."""
    hiding = {"||", "&"}
    hiding |= set() if "pipefail" in line else {"|", "|&"}
    hiding |= set() if re.search(r"\bset -\w*e", line) else {";", "\n"}
    return hiding, bool(re.search(r"(?:\|\||;) *(?:exit (?:[1-9]|\$)\S*|false)\s*$", line))


def hides_exit_code(stage: Stage, line: str) -> bool:
    """Whether the line can exit 0 although this stage failed."""
    hiding, passes_failure_on = _handling(line)
    if passes_failure_on and "|" not in stage.joins:
        return False
    # After `a && b`, a pipe belongs to b alone.
    own_pipe = stage.joins[:1] in (("|",), ("|&",))
    return any(join in hiding and (own_pipe or join not in ("|", "|&")) for join in stage.joins)


def is_plain_test_command(line: str) -> bool:
    """One test runner with its arguments, and nothing for a shell to do."""
    found = stages(line)
    return len(found) == 1 and found[0].purpose == "tests" and not re.search(r"[$`<>&]|\b(?:sudo|docker)\b", line)


def can_affect_tests(path: str) -> bool:
    return not _PROSE.search(path) and not re.match(r"[$~]|/dev/", path) and not re.search(r"\.(?:claude|codex)/", path)
