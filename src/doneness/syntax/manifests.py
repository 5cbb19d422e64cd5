"""Files that hold the harness's settings beside the product's, split by key."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from posixpath import basename

import msgspec

from doneness.model.reading import Nature
from doneness.syntax.lines import split
from doneness.syntax.reach import MAKEFILES, json_object, make_rules

_HARNESS_KEY = re.compile(
    r"(tool[.:])?(pytest|coverage|tox|nose\w*|unittest)\b|testenv|gh-actions|.*\bpytest11\b"
    r"|tool\.(hatch\.envs\.[^.]+\.scripts|hatch\.envs\.hatch-test|(poe\.tasks|pdm\.scripts|taskipy\.tasks)\.test)"
    r"|test\.|profile\.test\b|(lib|bin)\.(test|doctest|harness)$|package\.autotests|(package|workspace)\.metadata\.nextest"
    r"|workspace\.default-members"
)
_DEPENDENCY_KEY = re.compile(r"(?i)dependenc|require|\bdeps\b|overrides|resolutions|\bsources\b|^patch\b|^features\b")
_PACKAGE_HARNESS = frozenset({"jest", "mocha", "ava", "nyc", "c8", "tap", "vitest", "jasmine"})
_POM = re.compile(
    r"(?P<plugins><plugin>(?:(?!</plugin>).){0,300}?(?:surefire|failsafe|jacoco).*?</plugin>)"
    r"|(?P<properties><(?P<tag>skip\w*Tests|maven\.test\.[\w.]+|test|testFailureIgnore|surefire\.(?!version)[\w.]+"
    r"|(?:excludedG|g)roups)>[^<]*</(?P=tag)>)"
    r"|(?P<build><testSourceDirectory>[^<]*</testSourceDirectory>)"
    r"|(?P<dependencies><dependency>.*?</dependency>|<[\w.-]+[.-][vV]ersion>[^<]*)|(?P<version><version>[^<]*)",
    re.S,
)
_POM_HOMES = {
    "plugins": ("<plugins>", "<build><plugins>{}</plugins></build>"),
    "properties": ("<properties>", "<properties>{}</properties>"),
    "build": ("<build>", "<build>{}</build>"),
}


@dataclass(frozen=True)
class Entry:
    key: str
    text: str
    span: range
    """Lines, counted from 0."""
    harness: bool
    nature: Nature = "configuration"
    section: str = ""
    """The line or tag that it has to follow."""


def _nature(key: str) -> Nature:
    if _DEPENDENCY_KEY.search(key):
        return "dependencies"
    return "version" if re.search(r"(^|\.)(current_)?version$", key) else "configuration"


def _sections(lines: list[str], reached: Collection[str]) -> list[Entry]:
    """TOML and INI alike: a value goes on until the next line that starts a key or a section."""
    starts: list[tuple[int, str, str]] = []
    section = header = ""
    quoted = False
    for index, line in enumerate(lines):
        if not quoted and (opening := re.match(r"""\[\[?\s*([\w"'][^\[\]]*?)\s*\]\]?\s*([#;].*)?$""", line)):
            section, header = re.sub(r"""["'\s]""", "", opening[1]), line
            starts.append((index, f"{section}.", ""))
        elif not quoted and (key := re.match(r"""([\w"'.*/ -]+?)\s*[=:]""", line)) and not line[0].isspace():
            starts.append((index, f"{section}.{key[1].strip(chr(34))}".lstrip("."), header))
        quoted ^= (line.count('"""') + line.count("'''")) % 2 == 1
    found = []
    for (start, name, header), end in zip(starts, [*(each[0] for each in starts[1:]), len(lines)], strict=False):
        rows = [re.sub(r"(^|(?<!\s)\s+)#.*", "", row).strip() for row in lines[start:end]]
        # A section moves whole, or its other keys would be left under the heading before it.
        whole = bool(header and _HARNESS_KEY.match(name.rpartition(".")[0] + "."))
        harness = whole or (bool(_HARNESS_KEY.match(name)) and _nature(name) != "dependencies")
        text = "\n".join(filter(None, rows))
        found.append(Entry(name, text, range(start, end), harness, _nature(name), header))
    return found


def _makefile(lines: list[str], reached: Collection[str]) -> list[Entry]:
    found = []
    for names, span in make_rules(lines):
        text = "\n".join(row for row in lines[span.start : span.stop] if not re.match(r"\s*@?#", row))
        # Where the tests do not go through make, its targets are chores such as releasing.
        is_recipe = bool(reached) and names[0][0] not in "$." and len(span) > 1
        nature: Nature = "behaviour" if is_recipe else "version" if "VERSION" in names[0] else "configuration"
        found.append(Entry(" ".join(names), text, span, any(name in reached for name in names), nature))
    return found


def _package_json(lines: list[str], reached: Collection[str]) -> list[Entry]:
    document = json_object("\n".join(lines).encode())
    scripts = document.pop("scripts", None)
    items = [(key, key, item, key in _PACKAGE_HARNESS) for key, item in document.items()]
    for name, command in scripts.items() if isinstance(scripts, dict) else ():
        items.append((f"scripts.{name}", name, command, name in reached or name == "test"))
    places = {
        name: index for index, line in reversed(list(enumerate(lines))) for name in re.findall(r'"(.*?)"\s*:', line)
    }
    return [
        Entry(
            key,
            f"{name}: {msgspec.json.encode(item).decode()}",
            range(at := places.get(name, 0), at + 1),
            harness,
            "configuration" if key != name else _nature(key),
        )
        for key, name, item, harness in items
    ]


def _pom(lines: list[str], reached: Collection[str]) -> list[Entry]:
    found = []
    whole = "\n".join(lines)
    line = done = 0
    for match in _POM.finditer(whole):
        line, done = line + whole.count("\n", done, match.start()), match.start()
        group = match.lastgroup or ""
        span = range(line, line + match[0].count("\n") + 1)
        found.append(Entry(group, match[0], span, group in _POM_HOMES, _nature(group), group))
    rest = re.sub(r"(?s)<!--.*?-->", "", _POM.sub("", whole))
    return [*found, Entry("project", " ".join(rest.split()), range(1), harness=False)]


def _gradle(lines: list[str], reached: Collection[str]) -> list[Entry]:
    starts = [index for index, line in enumerate(lines) if re.match(r"\w", line)]
    return [
        Entry(
            key := lines[start].partition("{")[0].partition("=")[0].strip(),
            "\n".join(lines[start:end]).strip(),
            range(start, end),
            bool(re.search(r"\b[tT]est\b|jacoco", key)),
            _nature(key),
        )
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=False)
    ]


_READERS: dict[str, Callable[[list[str], Collection[str]], list[Entry]]] = {
    **dict.fromkeys(("pyproject.toml", "setup.cfg", "tox.ini", "Cargo.toml"), _sections),
    **dict.fromkeys(MAKEFILES, _makefile),
    **dict.fromkeys(("build.gradle", "build.gradle.kts"), _gradle),
    "package.json": _package_json,
    "pom.xml": _pom,
}


def is_manifest(path: str) -> bool:
    return basename(path) in _READERS


def entries(path: str, data: bytes | None, reached: Collection[str]) -> list[Entry]:
    return _READERS[basename(path)](split(data), reached) if data else []


def splice(path: str, product: bytes, harness: bytes | None, reached: Collection[str]) -> bytes:
    """One version of a manifest, with the harness's settings from another."""
    own, taken = ([each for each in entries(path, side, reached) if each.harness] for side in (product, harness))
    if basename(path) == "package.json":
        return _splice_json(product, harness, {entry.key for entry in own + taken})
    if basename(path) == "pom.xml":
        return _splice_pom("\n".join(split(product)), own, taken).encode()
    rows, other = split(product), split(harness)
    slots = [[row] for row in rows]
    places = {entry.key: entry.span.start for entry in reversed(own)}
    for entry in own:
        for index in entry.span:
            slots[index] = []
    headers = {slot[0]: index for index, slot in enumerate(slots) if slot}
    ending: list[str] = []
    for entry in taken:
        moved = other[entry.span.start : entry.span.stop]
        if entry.section in headers and entry.section:
            slots[headers[entry.section]] += moved
        elif basename(path) in MAKEFILES and entry.key in places:
            slots[places[entry.key]] += moved
        else:
            ending += [entry.section] * (bool(entry.section) and entry.section not in ending) + moved
    return "\n".join([*(row for slot in slots for row in slot), *ending, ""]).encode()


def _splice_json(product: bytes, harness: bytes | None, keys: set[str]) -> bytes:
    document, other = json_object(product), json_object(harness)
    if not document:
        return product
    for key in sorted(keys):
        name = key.removeprefix("scripts.")
        into, origin = (document, other) if name == key else (document.setdefault("scripts", {}), other.get("scripts"))
        if isinstance(into, dict) and isinstance(origin, dict) and name in origin:
            into[name] = origin[name]
        elif isinstance(into, dict):
            into.pop(name, None)
    return msgspec.json.format(msgspec.json.encode(document), indent=2) + b"\n"


def _splice_pom(whole: str, own: list[Entry], taken: list[Entry]) -> str:
    waiting = list(taken)
    for entry in own:
        artifact = re.findall(r"<artifactId>.*?<|^<(?!plugin>)[\w.]+>", entry.text)[:1]
        match = next((other for other in waiting if artifact and artifact[0] in other.text), None)
        whole = whole.replace(entry.text, match.text if match else "", 1)
        waiting = [other for other in waiting if other is not match]
    for entry in waiting:
        tag, fresh = _POM_HOMES[entry.section]
        if tag in whole:
            whole = whole.replace(tag, tag + entry.text, 1)
        elif "<build>" in whole and entry.section == "plugins":
            whole = whole.replace("<build>", f"<build><plugins>{entry.text}</plugins>", 1)
        else:
            whole = whole.replace("</project>", fresh.format(entry.text) + "</project>", 1)
    return whole
