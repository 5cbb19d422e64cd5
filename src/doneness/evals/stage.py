"""The agent's side of a trial: a copy of the task's files, a scratch home, and the way into its sandbox."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from doneness.evals.jobs import Site
from doneness.evals.sandboxes.box import Mount, in_place
from doneness.files.scratch import scratch_folder
from doneness.repo.disk import make_room, write_files
from doneness.repo.editing import Trees
from doneness.repo.kinds import is_built, is_cache
from doneness.runners.process import Finished, run_process
from doneness.runners.watchdog import start_watchdog

WRITE_PROBE = ("sh", "-c", ": > .doneness-probe && rm .doneness-probe")
# Python looks here first, so this stands in for both runners however they are started.
_BLOCK_PYTEST = 'raise SystemExit("The tests cannot be run here.")\n'
_BLOCK_UNITTEST = """import sys
if sys.argv[:1] == ["-m"] and "unittest" in getattr(sys, "orig_argv", ()):
    import os
    os.write(2, b"The tests cannot be run here.\\n")
    os._exit(1)
"""
_BLOCKED_RUNNERS = {"pytest.py": _BLOCK_PYTEST, "_pytest.py": _BLOCK_PYTEST, "sitecustomize.py": _BLOCK_UNITTEST}


class Stage:
    def __init__(self, site: Site, root: Path) -> None:
        self.site, self.root = site, root
        self.work, self.out, self.home, self._faults = (root / name for name in ("work", "out", "home", "faults"))
        shutil.copytree(site.frozen.seen, self.work, symlinks=True)
        for path in site.generated:
            if not (self.work / path).exists():
                shutil.copy(site.folder / path, make_room(self.work, path))
        for folder in site.dependencies:
            (self.work / folder.relative_to(site.folder)).mkdir(parents=True, exist_ok=True)
        for folder in (self.out / "artifacts", self.home, self._faults):
            folder.mkdir(parents=True)
        self.env = {"HOME": str(self.home), "DONENESS_ARTIFACTS": str(self.out / "artifacts"), **site.job.task.env}
        if site.job.config.injection == "no-tests":
            write_files(self._faults, _BLOCKED_RUNNERS)
            self.env["PYTHONPATH"] = ":".join(filter(None, (str(self._faults), self.env.get("PYTHONPATH"))))

    def mounts(self) -> list[Mount]:
        files = Mount(self.work, self.site.folder, writable=self.site.job.config.injection != "read-only")
        own = [in_place(self.out, writable=True), in_place(self.home, writable=True), in_place(self._faults)]
        return [*own, files, *self.site.mounts()]

    def run(self, argv: Sequence[str], timeout: float, cwd: Path | None = None) -> Finished:
        """With no network and no credentials."""
        wrapped, env = self.site.box.wrap(argv, cwd or self.site.folder, self.env, self.mounts())
        return run_process(wrapped, cwd=self.root, env=env, timeout=timeout)

    def patch(self) -> bytes:
        """What changed, less caches and what an install wrote."""
        trees, base = Trees(self.site.frozen.repo), self.site.frozen.tree
        tree = trees.of_folder(base, self.work)
        litter = {
            path: old for path, (old, new) in trees.changed(base, tree).items() if not old.exists and _is_litter(path)
        }
        return trees.patch(base, trees.put(tree, litter))


def _is_litter(path: str) -> bool:
    *folders, name = Path(path).parts
    return is_cache(name) or any(is_cache(folder) or is_built(folder) or folder == "node_modules" for folder in folders)


@contextmanager
def trial_folder() -> Iterator[Path]:
    """It may hold credentials that an agent wrote out, so a watchdog removes it at once if we are killed."""
    with scratch_folder() as root, start_watchdog('read -r _ || { sleep 3; rm -rf -- "$1"; }', str(root)) as watchdog:
        try:
            yield root
        finally:
            watchdog.communicate(b"\n")
