"""The verifier's files, settings and workspace, for an audit's own runs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from doneness.model.settings import Settings, Suite
from doneness.repo.base import choose_base
from doneness.repo.trees import TreeFiles
from doneness.verify.cache import Cache
from doneness.verify.lab import Lab
from doneness.verify.request import Progress, Request
from doneness.verify.subject import Subject, locate
from doneness.verify.trust import InForce, project_suites, settings_in_force


def situate(request: Request) -> tuple[Subject, InForce]:
    """The files, the base and the settings that a verification would use."""
    return _in_force(locate(request))


def _in_force(subject: Subject) -> tuple[Subject, InForce]:
    repo, base = subject.repo, subject.base
    with TreeFiles(repo, base.tree if base else subject.snapshot) as old, TreeFiles(repo, subject.snapshot) as new:
        force = settings_in_force(subject, old, new)
    if force.settings.base and base and base.guessed:
        return _in_force(subject._replace(base=choose_base(repo, force.settings.base, subject.snapshot)))
    return subject, force


@contextmanager
def open_lab(subject: Subject, settings: Settings, progress: Progress) -> Iterator[Lab]:
    """Every run in it is taken afresh."""
    cache = Cache(subject.repo.state_dir, enabled=False)
    with closing(Lab(subject, Request(use_cache=False), settings.carry, "", cache, progress)) as lab:
        yield lab


def suites_of(subject: Subject, settings: Settings, tree: str) -> list[Suite]:
    with TreeFiles(subject.repo, tree) as files:
        return [suite for suite in project_suites(subject, settings, files, files, files_added=False) if suite.tests]
