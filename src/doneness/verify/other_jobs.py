"""From the options that split a verification over CI jobs to a request."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from doneness.errors import InputError
from doneness.verify.recordings import recordings_among
from doneness.verify.request import OtherJobs, Request

_MOST_SHARDS = 1000


def with_other_jobs(request: Request, shards: Sequence[Path], baseline: Path | None, save: Path | None) -> Request:
    """Saved runs are no part of the work, nor are those that other shards saved beside ours."""
    jobs = OtherJobs(tuple(dict.fromkeys(file for path in shards for file in _shard_files(path))), baseline, save)
    beside = recordings_among(save.parent.glob("*.json")) if save else ()
    return replace(request, other_jobs=jobs, aside=(*request.aside, *jobs.shards, *beside, *filter(None, [baseline])))


def _shard_files(path: Path) -> tuple[Path, ...]:
    files = recordings_among(path.rglob("*")) if path.is_dir() else (path,)
    if not files:
        raise InputError(f"{path} holds no saved runs; write them with `doneness verify --shard K/N --save FILE`.")
    return files


def parse_shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"\s*([0-9]{1,4})\s*/\s*([0-9]{1,4})\s*", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]) <= _MOST_SHARDS:
        raise InputError(f"--shard {text} is not K/N; write it as in 2/4, with K from 1 and N up to {_MOST_SHARDS}.")
    return int(parts[1]), int(parts[2])
