"""Examples in documentation, where the project runs them as tests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename

from doneness.model.reading import EditKind, Region, TestCase, TestEdit
from doneness.syntax.changes import Changed
from doneness.syntax.languages.table import language_of
from doneness.syntax.lines import Edit, differing, is_subsequence
from doneness.syntax.scene import Scene
from doneness.syntax.source import Key, Source

_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py")
_MODULE: Key = ("", "module", "")


@dataclass(frozen=True)
class Doc:
    source: Source
    name: str
    start: int
    end: int
    examples: tuple[str, ...]

    @property
    def record(self) -> TestCase:
        lines = self.source.line(self.start), self.source.line(self.end - 1)
        asserts = any(
            "assert" in row or (self.source.path[-3:] != ".rs" and row[:3] not in (">>>", "..."))
            for row in self.examples
        )
        return TestCase(self.source.path, self.name, *lines, "\n".join(self.examples), asserts=asserts, is_example=True)


def documents(source: Source) -> dict[Key, Doc]:
    """All documentation that could hold examples, by what it documents."""
    language = source.language or language_of("prose.py", b"")  # Prose holds Python's kind of example.
    assert language
    spans: dict[Key, tuple[int, int]] = {}
    if not source.language:
        spans[_MODULE] = (0, len(source.data))
    elif top := re.match(rb'(?s)(?:\s|#[^\n]*\n|//[^!][^\n]*\n)*(r?""".*?"""|(?://![^\n]*\n)+)', source.data[:200_000]):
        spans[_MODULE] = top.span(1)
    spans |= {unit.key: span for unit in source.units if (span := language.documentation(unit))}
    return {
        key: Doc(source, key[2] or basename(source.path).partition(".")[0], start, end, tuple(language.examples(body)))
        for key, (start, end) in spans.items()
        if (body := source.data[start:end].decode(errors="replace"))
    }


class Doctests:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    @cached_property
    def _python_settings(self) -> str:
        scene = self._scene
        settings = [
            (side.read(name) or b"").decode(errors="replace") for name in _SETTINGS for side in (scene.base, scene.new)
        ]
        loaders = scene.mentioning(["DocTestSuite", "DocFileSuite", "testmod", "testfile"], scene.test_paths)
        return "\n".join([scene.roles.reach.text, *settings, *(scene.source(path).text for path in loaders[:5])])

    def run_in(self, file: Changed) -> bool:
        both = file.old.data + file.new.data
        if file.path.endswith(".rs"):
            return file.role == "code" and b"```" in both
        if b">>>" not in both or not file.path.endswith((".py", ".md", ".rst", ".txt")):
            return False
        if file.path.endswith(".py"):
            return file.role == "code" and bool(
                re.search(r"doctest-modules|-m doctest|DocTestSuite|testmod", self._python_settings)
            )
        return file.role == "docs" and bool(
            re.search(r"doctest-glob|-m doctest|DocFileSuite|testfile", self._python_settings)
        )

    @cached_property
    def changed(self) -> dict[str, list[tuple[Doc | None, Doc | None]]]:
        found: dict[str, list[tuple[Doc | None, Doc | None]]] = {}
        for file in filter(self.run_in, self._scene.files.values()):
            olds, news = documents(file.old), documents(file.new)
            for key in {**news, **olds}:
                old, new = olds.get(key), news.get(key)
                if (old.examples if old else ()) != (new.examples if new else ()):
                    found.setdefault(file.path, []).append((old, new))
        return found

    def regions(self) -> Iterator[Region]:
        for path, pairs in self.changed.items():
            for record in (doc.record for old, new in pairs if (doc := new or old)):
                yield Region(path, record.line, record.end_line, "test", "behaviour", record.name)

    def edits(self) -> Iterator[TestEdit]:
        pairs = [pair for each in self.changed.values() for pair in each]
        elsewhere = {new.examples: new for _, new in pairs if new and new.examples}
        moved = {old.examples for old, _ in pairs if old}
        for old, new in pairs:
            if old and old.examples:
                yield self._edit(old, elsewhere.get(old.examples) or (new if new and new.examples else None))
            elif new and new.examples not in moved:
                yield TestEdit("added", None, new.record)

    def _edit(self, old: Doc, new: Doc | None) -> TestEdit:
        kind: EditKind = "removed"
        if new:
            kind = (
                "kept"
                if is_subsequence(*(["".join(row.split()) for row in doc.examples] for doc in (old, new)))
                else "expectation"
            )
            kind = "silenced" if new.record.text.count("+SKIP") > old.record.text.count("+SKIP") else kind
        file = self._scene.files[old.source.path]
        gone = old.name in file.old.by_name and old.name not in file.new.by_name
        changed = self._scene.symbols & set(re.findall(r"\w+", f"{old.name} {old.record.text}"))
        return TestEdit(
            kind,
            old.record,
            new.record if new else None,
            {"removed": "was deleted or is no longer run", "kept": ""}.get(kind, "shows something else"),
            *differing(old.record.text, new.record.text if new else ""),
            subject="removed" if gone or not file.new.exists else "changed" if changed else "unchanged",
        )

    def swaps(self, path: str, *, into_base: bool) -> list[Edit]:
        """Gives one version of a file the examples of the other."""
        pairs = [(old, new) if into_base else (new, old) for old, new in self.changed.get(path, ())]
        return [
            Edit(own.start, own.end, other.source.data[other.start : other.end])
            for own, other in pairs
            if own and other
        ]
