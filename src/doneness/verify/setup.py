"""Setting a clone up: its settings file, its known failures, and what is in force."""

from contextlib import closing
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from doneness.config.decode import parse_toml, text_of
from doneness.config.local import load_local, save_local
from doneness.config.packs import load_packs, parse_pack
from doneness.config.settings import FILE_NAME
from doneness.config.template import render_settings
from doneness.errors import InputError
from doneness.files.atomic import write_output
from doneness.files.reading import read_file
from doneness.judge.outcomes import WHOLE_COMMAND, failing
from doneness.model.pack import Pack
from doneness.model.run import Run
from doneness.model.settings import Settings, Suite
from doneness.model.words import Control
from doneness.repo.trees import TreeFiles
from doneness.runners.detect import detect_suites
from doneness.verify.cache import Cache
from doneness.verify.lab import Lab, Layout
from doneness.verify.mergen_policy import mergen_packs
from doneness.verify.request import Progress, Request
from doneness.verify.subject import Subject, locate, require_repository
from doneness.verify.trust import project_suites, settings_in_force, valid_settings


class Initialised(Struct, frozen=True):
    path: str
    written: bool
    """False if the file was there, and was put in force as it is."""
    suites: tuple[Suite, ...]
    base: str
    review_high_risk: bool


class Situation(Struct, frozen=True):
    """What a verification would go by."""

    source: str
    local: bool
    settings: Settings
    suites: tuple[Suite, ...]
    packs: tuple[Pack, ...]


def _subject(folder: Path, base: str | None = None) -> Subject:
    require_repository(folder)
    return locate(Request(folder=folder, base=base))


def initialise(folder: Path, *, gate: bool = False) -> Initialised:
    """Write doneness.toml unless it is there, and put it in force in this clone."""
    subject = _subject(folder)
    assert subject.base
    repo, path = subject.repo, subject.repo.root / FILE_NAME
    written = not path.exists()
    if written:
        with TreeFiles(repo, subject.snapshot) as files:
            suites = detect_suites(files, repo.root)
        write_output(path, render_settings(suites, subject.base.reason, gate=gate).encode())
    data = read_file(path)
    settings = valid_settings(data, FILE_NAME)
    if gate and not settings.policy.review_high_risk:
        raise InputError(f"{FILE_NAME} is already there; set `review_high_risk = true` under its [policy] instead.")
    save_local(repo.state_dir, replace(load_local(repo.state_dir), toml=text_of(data, FILE_NAME)))
    base = settings.base or subject.base.reason
    return Initialised(str(path), written, settings.suites, base, settings.policy.review_high_risk)


def forget_local(folder: Path) -> None:
    state_dir = require_repository(folder).state_dir
    save_local(state_dir, replace(load_local(state_dir), toml=None, known_failures=()))


def situation(folder: Path, base: str | None = None) -> Situation:
    return _situation(_subject(folder, base))


def _situation(subject: Subject) -> Situation:
    assert subject.base
    with TreeFiles(subject.repo, subject.base.tree) as base, TreeFiles(subject.repo, subject.snapshot) as new:
        force = settings_in_force(subject, base, new)
        suites = project_suites(subject, force.settings, base, new, files_added=True)
        packs = load_packs(force.settings.policy.packs, base.read) + mergen_packs(base.read)
    return Situation(force.source, force.local, force.settings, tuple(suites), tuple(packs))


def check_policy_file(path: Path) -> Settings | Pack:
    """A pack is told from settings by its file's name or by its keys."""
    path = path / "pack.toml" if path.is_dir() else path
    data = read_file(path)
    has_pack_keys = not parse_toml(data, str(path)).keys().isdisjoint(Pack.__struct_fields__)
    if path.name == "pack.toml" or (has_pack_keys and path.name != FILE_NAME):
        return parse_pack(data, str(path))
    settings = valid_settings(data, str(path))
    load_packs(settings.policy.packs, lambda name: read_file(path.parent / name))
    return settings


def record_failures(folder: Path, progress: Progress) -> tuple[str, ...]:
    """Run the suites on the last commit, so that no uncommitted breakage is taken for an old failure."""
    subject = _subject(folder)
    repo, now = subject.repo, _situation(subject)
    tree = repo.tree_of(subject.head) if subject.head else subject.snapshot
    found: list[str] = []
    for suite, run in _run_once(subject._replace(snapshot=tree), now, Request(), "baseline", progress):
        if run.obstacle:
            raise InputError(f"`{suite.command}` gave no result: {run.obstacle_detail}")
        found += [name for name in failing(run) if name != WHOLE_COMMAND.id]
    save_local(repo.state_dir, replace(load_local(repo.state_dir), known_failures=tuple(found)))
    return tuple(found)


def try_suites(folder: Path, seconds: float, progress: Progress) -> list[tuple[Suite, Run]]:
    """Run each suite once on the files as they are, within `seconds` in all, and record nothing."""
    subject = _subject(folder)
    return _run_once(subject, _situation(subject), Request(budget=seconds), "delivered", progress)


def _run_once(
    subject: Subject, now: Situation, request: Request, control: Control, progress: Progress
) -> list[tuple[Suite, Run]]:
    runs, cache = [], Cache(subject.repo.state_dir, enabled=False)
    with closing(Lab(subject, request, now.settings.carry, "", cache, progress)) as lab:
        for suite in now.suites:
            with lab.bench(suite) as bench:
                runs.append((suite, bench.run(control, Layout(subject.snapshot), again=True)))
    return runs
