"""One snapshot's code with the other's tests and harness."""

from dataclasses import dataclass, field

from doneness.syntax import manifests
from doneness.syntax.changes import Changed
from doneness.syntax.doctests import Doctests
from doneness.syntax.lines import Edit, apply
from doneness.syntax.roles import LOCK_FILE, VENDORED, file_nature
from doneness.syntax.scene import Scene
from doneness.syntax.source import Source, Unit


@dataclass
class Mix:
    """Both parts are laid over the new snapshot."""

    borrowed: list[str] = field(default_factory=list)
    """Taken whole from the base; one that the base lacks is removed."""
    overlay: dict[str, bytes | None] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.borrowed or self.overlay)

    def put(self, file: Changed, data: bytes) -> None:
        if data == file.old.data:
            self.borrowed.append(file.path)
        elif data != file.new.data:
            self.overlay[file.path] = data


def original(scene: Scene, doctests: Doctests) -> Mix:
    mix = Mix()
    for file in scene.files.values():
        if file.role in ("test", "harness") or (file.role == "docs" and file.path in doctests.changed):
            mix.borrowed.append(file.path)
        elif file.is_manifest and not file.new.exists and _harness_changed(file):
            mix.borrowed.append(file.path)  # Its settings may have moved to a file that is about to lose them.
        elif not file.new.exists or file.opaque:
            continue
        elif file.is_manifest and _harness_changed(file) and (file.old.exists or not file.reached):
            mix.put(file, manifests.splice(file.path, file.new.data, file.old.data, file.reached))
        elif file.role == "code" and file.old.exists and _only_tests_changed(file):
            mix.borrowed.append(file.path)
        elif file.role == "code" and file.parsed:
            edits = _swap_tests(file, file.new, file.old) + doctests.swaps(file.path, into_base=False)
            mix.put(file, apply(file.new.data, edits))
    return mix


def before(scene: Scene, doctests: Doctests) -> Mix:
    mix = Mix()
    for file in scene.files.values():
        if file.role in ("test", "harness") or _declares_dependencies(file) or _only_tests_changed(file):
            continue
        if file.role == "docs" and file.path in doctests.changed:
            continue
        if file.is_manifest and _harness_changed(file):
            if file.old.exists and file.new.exists:
                mix.put(file, manifests.splice(file.path, file.old.data, file.new.data, file.reached))
        elif file.role == "code" and file.parsed and file.old.exists and file.new.exists:
            edits = _swap_tests(file, file.old, file.new) + doctests.swaps(file.path, into_base=True)
            mix.put(file, apply(file.old.data, edits))
        else:
            mix.borrowed.append(file.path)
    return mix


def _only_tests_changed(file: Changed) -> bool:
    return bool(file.units) and all(change.unit.only_for_tests for change in file.units)


def _harness_changed(file: Changed) -> bool:
    return any(region.role == "harness" for region in file.regions)


def _declares_dependencies(file: Changed) -> bool:
    """A manifest's version goes with them, since lock files record it."""
    if file.is_manifest:
        natures = {region.nature for region in file.regions}
        return bool(natures & {"dependencies", "version"}) and "behaviour" not in natures
    return bool(LOCK_FILE.search(file.path) or VENDORED.search(file.path)) or file_nature(file.path) == "dependencies"


def _outermost_tests(source: Source) -> list[Unit]:
    return [
        unit for unit in source.units if unit.only_for_tests and not (unit.owners and unit.owners[-1].only_for_tests)
    ]


def _swap_tests(file: Changed, own: Source, other: Source) -> list[Edit]:
    if not any(change.unit.only_for_tests or (change.old and change.old.only_for_tests) for change in file.units):
        return []
    edits = []
    places = {}
    for unit in _outermost_tests(own):
        # An item that the other version builds in all configurations has to stay.
        if all(each.only_for_tests for each in other.by_key.get(unit.key, ())) or unit.kind in ("import", "statement"):
            start = min([unit.start, *(comment.start_byte for comment in unit.comments)])
            edits.append(Edit(start, unit.end, ""))
            places[unit.key] = unit.end
    for unit in _outermost_tests(other):
        if unit.name and unit.key in own.by_key and unit.key not in places:
            continue
        homes = own.by_key.get(unit.owners[-1].key, []) if unit.owners else []
        place = places.get(unit.key) or (homes[0].bodies[0].end_byte - 1 if homes else len(own.data))
        if homes or not unit.owners:
            edits.append(Edit(place, place, b"\n" + other.data[unit.start : unit.end] + b"\n"))
    return edits
