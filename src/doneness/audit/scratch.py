"""A throwaway repository with its own ledger and cache, for the golden case and the self-test."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from doneness.files.scratch import scratch_folder


@contextmanager
def secluded_folder() -> Iterator[Path]:
    """Meanwhile no shared ledger and no CI event applies."""
    saved = dict(os.environ)
    with scratch_folder() as scratch:
        for name in saved:
            if name == "CI" or name.startswith(("DONENESS_", "GITHUB_", "GITLAB_", "CI_")):
                del os.environ[name]
        os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
        try:
            yield scratch
        finally:
            os.environ.clear()
            os.environ.update(saved)
