"""Which project an entry belongs to, in a ledger that several share."""

import os
import re
from pathlib import Path


def project_name(state_dir: Path) -> str:
    """The same for every clone of a repository: its `origin`, without scheme or credentials, else its folder."""
    if name := os.environ.get("DONENESS_PROJECT"):
        return name
    config = state_dir.parent / "config"  # Read directly, since starting git would cost more than the whole append.
    if not config.is_file():
        return str(state_dir)
    section = config.read_text("utf-8", "replace").partition('[remote "origin"]')[2].partition("\n[")[0]
    url = re.search(r"(?i)\burl\s*=\s*(.+)", section)
    place = url[1].strip().strip('"') if url else str(state_dir.parent)
    place = place.rpartition("://")[2].rpartition("@")[2].replace(":", "/")
    return place.rstrip("/").removesuffix(".git").rstrip("/")
