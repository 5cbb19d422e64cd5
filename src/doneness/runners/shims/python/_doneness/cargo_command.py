"""The words of a `cargo test` command, and the narrower commands that a selection calls for."""

from __future__ import annotations

import json
import os
import re
import subprocess

from .session import Selection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TAKES_VALUE = re.compile(
    r"-[pjFZC]|--(package|exclude|features|jobs|profile|target|target-dir|manifest-path|config|color|message-format"
    r"|bin|test|example|bench|skip|test-threads|format|logfile|shuffle-seed|lockfile-path)"
)
TARGET_FLAGS = {"--lib", "--doc", "--all-targets", "--bin", "--bins", "--test", "--tests"}
TARGET_FLAGS |= {"--example", "--examples", "--bench", "--benches"}
# These change the text that we read.
LAYOUT_FLAGS = {"-q", "--quiet", "-v", "-vv", "--verbose", "--format", "--message-format", "--no-fail-fast"}
NO_CAPTURE = re.compile("--no-?capture")
LIBRARY_KINDS = {"lib", "rlib", "dylib", "cdylib", "staticlib", "proc-macro"}
DOC_EXAMPLE = re.compile(r"```|~~~|^\s*//[/!] {5}|doc\s*=\s*include_str", re.MULTILINE)


def group(words: list[str], takes_value: re.Pattern[str] = TAKES_VALUE) -> list[list[str]]:
    """Each flag with its value, and each other word alone."""
    groups, rest = [], iter(words)
    for word in rest:
        if word.startswith("--") and "=" in word:
            groups.append(word.split("=", 1))
        elif re.fullmatch(r"-p[\w-]+", word):
            groups.append(["-p", word[2:]])
        else:
            groups.append([word, next(rest, "")] if takes_value.fullmatch(word) else [word])
    return groups


def spell(groups: list[list[str]]) -> list[str]:
    kept = (words for words in groups if words[0] not in LAYOUT_FLAGS)
    return [word for words in kept for word in (["=".join(words)] if words[0].startswith("--") else words)]


def read(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


def subcommand(words: list[str]) -> int:
    """Its position, after Cargo's own flags and their values."""
    position = 0
    while position < len(words) and words[position].startswith(("-", "+")):
        position += 2 if TAKES_VALUE.fullmatch(words[position]) else 1
    return position


class Command:
    SPELLINGS: tuple[list[str], ...] = (["test"], ["t"])
    TAKES_VALUE = TAKES_VALUE
    HAS_DOCTESTS = True

    def __init__(self, start: list[str], own: list[str], for_tests: list[str]) -> None:
        self.start = [word for word in start if word not in LAYOUT_FLAGS]
        self.own = group(own, self.TAKES_VALUE)
        self.for_tests = group(["--show-output" if NO_CAPTURE.fullmatch(w) else w for w in for_tests])

    @classmethod
    def parse(cls, cargo: str, words: list[str]) -> Command | None:
        position, end = subcommand(words), words.index("--") if "--" in words else len(words)
        own = position + len(cls.SPELLINGS[0])
        if words[position:own] not in cls.SPELLINGS or {"--no-run", "--help", "-h", "--list"} & set(words):
            return None
        return cls([cargo, *words[:position]], words[own:end], words[end + 1 :])

    def values(self, *flags: str) -> list[str]:
        return [words[-1] for words in self.own if words[0] in flags]

    def invocations(self, selection: Selection) -> list[list[str]]:
        sources = [read(path) for path in selection.paths or ()]
        tests = set(re.findall(r"#\[[\w:]*test\b[^{;]*?\bfn (\w+)", "\n".join(sources)))
        by_name = bool(selection.names) and tests >= set(selection.names)
        has_filter = any(not words[0].startswith("-") or words[0] == "--exact" for words in self.own + self.for_tests)
        filters = selection.names if by_name and not has_filter else []
        targets = None
        if selection.paths is not None and not self.values(*TARGET_FLAGS):
            targets = self.targets(selection.paths, with_doctests=self.HAS_DOCTESTS and not by_name)
        flags = self.flags() + ([] if selection.stop_at_failure else ["--no-fail-fast"])
        return [
            [*self.start, *self.SPELLINGS[0], *flags, *chosen, "--", *spell(self.for_tests), *filters]
            for chosen in ([[]] if targets is None else targets)
        ]

    def flags(self) -> list[str]:
        return [*spell(self.own), "--message-format=json-render-diagnostics"]

    def metadata(self) -> Any:
        manifest = ["--manifest-path=" + path for path in self.values("--manifest-path")]
        argv = [*self.start, "metadata", "--no-deps", "--format-version=1", *manifest]
        done = subprocess.run(argv, capture_output=True, check=False)
        return {"packages": []} if done.returncode else json.loads(done.stdout)

    def packages(self) -> list[Any] | None:
        """The packages that the command tests; None or empty if that is unclear."""
        metadata, named = self.metadata(), set(self.values("-p", "--package"))
        packages = metadata["packages"]
        if self.values("--workspace", "--all"):
            return [package for package in packages if package["name"] not in self.values("--exclude")]
        if named:
            chosen = [package for package in packages if package["name"] in named]
            return chosen if len(chosen) == len(named) else None
        default = metadata.get("workspace_default_members")
        return [package for package in packages if package["id"] in default] if default else None

    def targets(self, paths: list[str], with_doctests: bool) -> list[list[str]] | None:
        """Target flags for each invocation; doctests cannot share one. None means every target."""
        packages = self.packages()
        if not packages or not all(path.endswith(".rs") for path in paths):
            return None
        flags, doctests = set(), False
        for path in paths:
            for target in targets_holding(path, [target for package in packages for target in package["targets"]]):
                if target.get("required-features"):
                    return None
                kind = kind_of(target)
                if target["test"]:
                    flags.add("--lib" if kind == "lib" else f"--{kind}={target['name']}")
                doctests = doctests or bool(with_doctests and target["doctest"] and DOC_EXAMPLE.search(read(path)))
        return ([sorted(flags)] if flags else []) + ([["--doc"]] if doctests else [])


def kind_of(target: Any) -> str:
    return "lib" if LIBRARY_KINDS & set(target["kind"]) else str(target["kind"][0])


def targets_holding(path: str, targets: list[Any]) -> list[Any]:
    """The target whose root this file is, or else all those in the nearest folder above it."""
    by_root = [(os.path.realpath(target["src_path"]), target) for target in targets]
    exact = [target for root, target in by_root if root == path]
    above = [
        (os.path.dirname(root), target) for root, target in by_root if path.startswith(os.path.dirname(root) + "/")
    ]
    nearest = max((folder for folder, _ in above), key=len, default="")
    holders = exact or [target for folder, target in above if folder == nearest]
    # Beside nothing but a build script, the file is reached by a `#[path]` that could be anywhere.
    return [target for target in holders if target["kind"] != ["custom-build"]] or (targets if holders else [])
