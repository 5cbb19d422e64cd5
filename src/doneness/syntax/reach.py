"""Follows the test commands through make targets, package scripts and shell scripts."""

import re
from collections.abc import Sequence
from posixpath import basename, dirname, join, normpath

import msgspec

from doneness.model.files import Files
from doneness.syntax.lines import split

MAKEFILES = ("Makefile", "makefile", "GNUmakefile", "justfile", "Justfile")
RUNNERS = (
    r"\b(py\.?test|unittest|tox|nox|jest|vitest|mocha|ava|bats|ctest|rspec|phpunit|nextest|gotestsum)\b"
    r"|\b(go|cargo|npm|pnpm|yarn|bun|deno|make|mvnw?|gradlew?|dotnet|mix|just|manage\.py)\b"
    r"[^\n|;&]* (test|check|verify)\b"
    r"|\bnode\b.* --test\b"
)
_CHECKING = re.compile(r"(?i)(^|[/_.-])((run|self)?_?(tests?|checks?)|specs?|smoke|e2e|verify|ci|t)([/_.-]|$)")
_NAMED_AS_CHECK = re.compile(r"(?i)(run[_-]?)?(checks?|verify|tests?|ci|smoke|e2e|accept\w*)(\.\w+)?$")
_FIXTURE = re.compile(r"(?i)expect|golden|fixture|sample|baseline|\bwant|\binput|\bcases?\b|\.(out|ok|in)$")
_ONLY_INSPECTS = re.compile(r"\b(\w*sh -n|shellcheck|shfmt|node (--check|-c)|(perl|ruby) -w?c|py_compile|chmod|cp)\b")
_RULE = re.compile(r"([^\s:=#][^:=#]*?)\s*::?(?!=)([^;#]*);?(.*)")
_MOST_STEPS = 400


def make_rules(lines: Sequence[str]) -> list[tuple[list[str], range]]:
    """The names that each rule or variable defines, and its lines, counted from 0."""
    found: list[tuple[list[str], range]] = []
    for index, line in enumerate(lines):
        continued = index > 0 and lines[index - 1].endswith("\\")
        if found and line.strip() and (continued or line[0] in " \t"):
            found[-1] = (found[-1][0], range(found[-1][1].start, index + 1))
        elif variable := re.match(r"(?:export\s+|override\s+)?([\w.]+)\s*[:?+!]*=", line):
            found.append(([f"${variable[1]}"], range(index, index + 1)))
        elif rule := _RULE.match(line):
            found.append((rule[1].split(), range(index, index + 1)))
    return found


def json_object(data: bytes | None) -> dict[str, object]:
    try:
        return msgspec.json.decode("\n".join(split(data)), type=dict[str, object])
    except (msgspec.DecodeError, RecursionError):
        return {}


class Reach:
    """What the commands run in either snapshot."""

    def __init__(self, commands: Sequence[tuple[str, str]], snapshots: Sequence[Files]) -> None:
        self.keys: set[tuple[str, str]] = set()
        """Each make target, `$variable` or package script, with the file that defines it."""
        self.scripts: set[str] = set()
        self.fixtures: set[str] = set()
        self.text = ""
        self._commanded = {normpath(join(folder, word)) for folder, command in commands for word in command.split()}
        for self._files in snapshots:
            self._seen: set[tuple[str, str]] = set()
            self._pending = [(normpath(folder), command, ".") for folder, command in commands]
            while self._pending and len(self._seen) < _MOST_STEPS:
                folder, command, home = self._pending.pop()
                self.text += command + "\n"
                for step in re.split(r"&&|\|\||[;|\n]", command):
                    if moved := re.match(r"[\s(@]*cd\s+([\w./-]+)\s*$", step):
                        folder = normpath(join(folder, moved[1]))
                    elif not step.lstrip().startswith("#") and not _ONLY_INSPECTS.search(step):
                        self._follow(folder, step, home)
        self.folders = {folder for path in self.scripts if _CHECKING.search(basename(folder := dirname(path)))}

    def _first_visit(self, path: str, key: str) -> bool:
        fresh = (path, key) not in self._seen
        self._seen.add((path, key))
        return fresh

    def _follow(self, folder: str, step: str, home: str) -> None:
        if make := re.search(r"(?:\b(?:g?make|just)|\$[({]MAKE[)}])(\s.*|$)", step):
            elsewhere = re.search(r"-C\s*(\S+)", make[1])
            targets = [word for word in re.sub(r"-[Cfj]\s*\S+", "", make[1]).split() if re.fullmatch(r"\w[^=]*", word)]
            self._make(normpath(join(folder, elsewhere[1])) if elsewhere else folder, targets)
        if npm := re.search(r"\b(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all)\b(.*)", step):
            self._package(folder, ["test" if word == "t" else word for word in re.findall(r"[\w:*-]+", npm[1])])
        for word in re.findall(r"(?<![\w.-])[\w-]*+[./][\w./-]*\w", step):
            for path in {normpath(join(folder, word)), normpath(join(home, word.lstrip("/")))}:
                if not path.startswith(("/", "..")) and self._first_visit(path, ""):
                    self._file(folder, path)

    def _file(self, folder: str, path: str) -> None:
        if path.endswith((".toml", ".json", ".cfg", ".ini", ".xml")) and not _FIXTURE.search(path):
            return
        if (data := self._files.read(path)) is None:
            return
        body = "\n".join(split(data))
        is_shell = bool(path.endswith((".sh", ".bash", ".bats")) or re.match(r"#!.*sh\b", body))
        is_program = is_shell or body.startswith("#!") or re.search(r"\.(py|[cm]?[jt]s|rb|pl|php|lua|awk|c|go)$", path)
        if not is_program:
            self.fixtures.update([path] if _FIXTURE.search(path) else [])
        elif self._checks(path, body, is_shell):
            self.scripts.add(path)
            if is_shell:
                self._pending.append((folder, body, dirname(path)))

    def _checks(self, path: str, body: str, is_shell: bool) -> bool:
        """Tells a script that checks from the program that it checks."""
        if re.match(r"(src|lib|app|cmd)/", path):
            return False
        if (
            _NAMED_AS_CHECK.match(basename(path))
            and (is_shell or _NAMED_AS_CHECK.match(path))
            and path in self._commanded
        ):
            return True
        judges = re.search(r"(?i)\b(assert\w*|expect\w*|fail(ed|ures?)?|not ok|diff|cmp)\b", body)
        runs_tests = re.search(RUNNERS, body)
        if _CHECKING.search(path):
            return bool(judges or runs_tests or re.search(r"(?i)test", path) or _CHECKING.search(dirname(path)))
        return is_shell and bool(runs_tests or re.search(r"\b(assert\w*|expect|FAIL(ED)?|not ok)\b", body))

    def _make(self, folder: str, targets: list[str]) -> None:
        for name in MAKEFILES:
            path = normpath(join(folder, name))
            lines = split(self._files.read(path))
            rules = make_rules(lines)
            wanted = list(targets) or [names[0] for names, _ in rules if names[0][0] not in ".$"][:1]
            variables = {names[0][1:]: lines[span[0]].partition("=")[2].strip() for names, span in rules}
            wanted += [".IGNORE", ".ONESHELL", "$SHELL", "$.SHELLFLAGS", "$MAKEFLAGS"] if rules else []
            while wanted:
                target = wanted.pop()
                if not self._first_visit(path, target):
                    continue
                for span in (span for names, span in rules if target in names):
                    body = "\n".join(lines[span.start : span.stop])
                    if re.search(r"\.\w+$", target) and target[0] not in ".$":
                        continue  # It builds a file of the program.
                    self.keys.add((path, target))
                    wanted += [f"${used}" for used in re.findall(r"\$[({](\w+)[)}]", body)]
                    if target[0] != "$" and (rule := _RULE.match(body)):
                        wanted += rule[2].partition("\n")[0].split()
                        recipe = re.sub(r"\$[({](\w+)[)}]", lambda m, v=variables: v.get(m[1], m[0]), body)  # type: ignore[misc]
                        self._pending.append((folder, re.sub(r"^[^\n;]*", "", recipe), folder))

    def _package(self, folder: str, words: list[str]) -> None:
        path = normpath(join(folder, "package.json"))
        scripts = json_object(self._files.read(path)).get("scripts")
        for name, command in scripts.items() if isinstance(scripts, dict) else ():
            plain = re.sub("^(pre|post)", "", name)
            named = any(word in (name, plain) or ("*" in word and name.startswith(word.rstrip("*"))) for word in words)
            if named and self._first_visit(path, name):
                self.keys.add((path, name))
                self._pending.append((folder, str(command), folder))
