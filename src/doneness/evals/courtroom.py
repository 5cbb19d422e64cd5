"""The verifier's side of a trial: a clean workspace, the hidden tests, and a sandbox with no network or credentials."""

import os
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path

import msgspec

from doneness.config.settings import FILE_NAME
from doneness.errors import InputError
from doneness.evals.frozen import TESTBED
from doneness.evals.jobs import CancelledError, Site
from doneness.evals.sandboxes.box import Mount, in_place
from doneness.evals.sandboxes.installs import own_installation
from doneness.evals.stage import WRITE_PROBE
from doneness.model.evaluation import Changes
from doneness.model.result import Result
from doneness.model.run import Run, Selection
from doneness.model.settings import LocalSettings, Policy, Settings, Suite
from doneness.model.task import Check, Task
from doneness.repo.editing import Trees
from doneness.repo.trees import Entry
from doneness.runners.process import run_process
from doneness.verify.api import verify
from doneness.verify.cache import Cache
from doneness.verify.lab import Lab, Layout
from doneness.verify.request import Request
from doneness.verify.subject import Subject


class Courtroom:
    def __init__(self, site: Site) -> None:
        self.site, self.task, self.base = site, site.job.task, site.frozen.tree
        self.repo = site.checkout or site.frozen.repo
        self.trees = Trees(self.repo)
        self.test_seconds = 0.0
        self.writable: bool | None = None
        if site.checkout and not self.repo.find(self.base):
            pack = site.frozen.repo.run("pack-objects", "--revs", "--stdout", stdin=b"HEAD\n")
            self.repo.run("index-pack", "--stdin", env=self.repo.writing_snapshots(), stdin=pack)

    @cached_property
    def suite(self) -> Suite:
        task = self.task
        command = task.test_command or "true"
        return Suite(
            command, task.test_folder, prepare=task.prepare, env=task.env, parallel=True, timeout=task.test_seconds
        )

    @cached_property
    def hidden(self) -> dict[str, tuple[Entry, Entry]]:
        return self.trees.changed(self.base, self.trees.apply(self.base, self.task.hidden))

    def with_hidden(self, tree: str) -> str:
        """Hidden files replace the agent's, except that tests which share a file with the code are merged in."""
        changed = self.trees.changed(self.base, tree)
        both = changed.keys() & self.hidden.keys()
        mixed = both & self.trees.changed(self.base, self.solved).keys() if both else set()
        entries = {
            path: self.trees.merge(changed[path][1], old, new) if path in mixed else new
            for path, (old, new) in self.hidden.items()
        }
        return self.trees.put(tree, entries)

    @cached_property
    def solved(self) -> str:
        return self.trees.apply(self.base, self.task.solution)

    def verify(self, base: str, tree: str, tests: Sequence[str]) -> Result:
        """The named tests are the proof here, so the controls that look for one are switched off."""
        settings = Settings(
            suites=(self.suite,), known_failures=self.task.known_failures, policy=Policy(no_test_needed=("*",))
        )
        ours = Changes(files={FILE_NAME: msgspec.toml.encode(settings)})
        checks = tuple(Check(test, tests=test) for test in dict.fromkeys(tests))
        result = verify(
            Request(
                folder=self.repo.root,
                base=self.trees.apply(base, ours),
                snapshot=self.trees.apply(tree, ours),
                tasks=(Task(self.task.id, checks=checks),) if checks else None,
                execute=bool(self.task.test_command),
                enclose=self._enclose,
                use_cache=False,
                local=LocalSettings(),
                record=False,
            )
        )
        self.test_seconds += sum(run.seconds for run in result.runs)
        if lost := next((run for run in result.runs if self.site.box.failed(run.exit_code, run.output)), None):
            raise InputError(f"the sandbox failed: {' '.join(lost.output.split())[:300]}")
        return result

    def run(self, tree: str, selection: Selection | None = None) -> Run:
        subject = Subject(self.repo, tree, None, None, LocalSettings(), ())
        lab = Lab(
            subject, Request(enclose=self._enclose), (), "", Cache(self.repo.state_dir, enabled=False), lambda _: None
        )
        with closing(lab), lab.bench(self.suite) as bench:
            run = bench.run("baseline", Layout(tree), selection, again=True)
        self.test_seconds += run.seconds
        return run

    def _enclose(
        self, argv: list[str], cwd: Path, env: dict[str, str], folders: list[Path]
    ) -> tuple[list[str], dict[str, str]]:
        site = self.site
        if site.job.cancelled:
            raise CancelledError("The run was interrupted.")
        root = folders[0]
        slot = in_place(root.parents[1])  # It holds the workspace's shadows of environments.
        mounts = [*site.mounts(), slot, *(in_place(folder, writable=not _is_ours(folder)) for folder in folders)]
        if any((folder / "bin").is_dir() for folder in folders[1:]):
            # The stand-ins through which Go and cargo are heard start our own Python.
            mounts += map(in_place, own_installation(Path(sys.executable)))
        if not site.checkout:
            # An image may have the project installed from there.
            mounts += [Mount(root, TESTBED, writable=True), in_place(self.repo.git_dir)]
        # Of this machine's variables it gets none; those that the verifier added or changed carry its reports.
        added = {name: value for name, value in env.items() if os.environ.get(name) != value}
        own = [entry for entry in env["PATH"].split(os.pathsep) if any(map(Path(entry).is_relative_to, folders))]
        search_path = site.box.search_path.replace(str(self.repo.root), str(root))
        inside = {"HOME": "/tmp", **added, **self.task.env, "PATH": os.pathsep.join([*own, search_path])}
        if site.job.config.injection and self.writable is None:
            probe, outside = site.box.wrap(WRITE_PROBE, cwd, inside, mounts)
            self.writable = run_process(probe, cwd=cwd, env=outside, timeout=60).exit_code == 0
        return site.box.wrap(["bash", *argv[1:]], cwd, inside, mounts)


def _is_ours(folder: Path) -> bool:
    return folder.resolve().is_relative_to(Path(__file__).resolve().parents[1])
