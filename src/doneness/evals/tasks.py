"""Finding and reading tasks: our own files, TraceVerdict's folders and SWE-bench records."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import field
from msgspec.structs import asdict, replace

from doneness.config.decode import convert, require_inside
from doneness.errors import InputError
from doneness.evals.documents import read_document, read_lines
from doneness.evals.frozen import bundle_from
from doneness.evals.swebench.records import read_records
from doneness.evals.traceverdict import traceverdict_task
from doneness.files.reading import read_file
from doneness.judge.outcomes import listing
from doneness.model.evaluation import Changes, EvalTask, TaskTerms
from doneness.repo.disk import walk
from doneness.repo.kinds import is_cache

SHIPPED_NAME = "shipped"
SHIPPED = Path(__file__).with_name("suite")
TASK_FILES = ("task.toml", "task.yaml", "task.yml")
GUIDE = "docs/evals-tasks.md"


class _TaskFile(TaskTerms, frozen=True, kw_only=True):
    repo: str = ""
    files: dict[str, str] = field(default_factory=dict)
    hidden: dict[str, str] = field(default_factory=dict)
    solution: dict[str, str] = field(default_factory=dict)


def locate_suite(name: str) -> Path:
    return SHIPPED if name == SHIPPED_NAME else Path(name).resolve()


def load_tasks(name: str, only: Sequence[str] = ()) -> list[EvalTask]:
    path = locate_suite(name)
    if not path.exists():
        raise InputError(f"{name} is not there; give a task, a suite's folder, SWE-bench records or `{SHIPPED_NAME}`.")
    tasks = [_checked(replace(task, sources=(*task.sources, str(path))), name) for task in _read(path)]
    if not tasks:
        raise InputError(f"{name} holds no task; {GUIDE} describes a suite, and `doneness eval mine` makes one.")
    if repeated := [task for task, uses in Counter(task.id for task in tasks).items() if uses > 1]:
        raise InputError(f"{name} has several tasks called {listing(repeated)}; give each its own id.")
    chosen = only or (read_lines(path / "task_set.txt") if (path / "task_set.txt").is_file() else ())
    by_id = {task.id: task for task in tasks}
    if unknown := [task for task in chosen if task not in by_id]:
        raise InputError(f"{name} has no task {listing(unknown)}; list its tasks with `doneness eval tasks`.")
    return [by_id[task] for task in dict.fromkeys(chosen)] or tasks


def _read(path: Path) -> list[EvalTask]:
    if path.suffix.lower() in (".json", ".jsonl") and path.is_file():
        return read_records(path)
    if single := path if path.is_file() else _task_file(path):
        return [_read_task(single)]
    files = (child if child.suffix == ".toml" else _task_file(child) for child in sorted(path.iterdir(), key=_natural))
    return [_read_task(file) for file in files if file]


def _natural(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name)


def _task_file(folder: Path) -> Path | None:
    return next((folder / name for name in TASK_FILES if (folder / name).is_file()), None)


def _read_task(path: Path) -> EvalTask:
    document, folder = read_document(path), path.parent
    if "gt" in document:
        document, record = traceverdict_task(document, path)
        if record:
            return record
    written = convert(document, _TaskFile, str(path), GUIDE)
    own_folder = path.name in TASK_FILES
    terms: dict[str, Any] = asdict(written) | {
        "id": written.id or (folder.name if own_folder else path.stem),
        "checkout": written.checkout and str((folder / written.checkout).resolve()),
        "files": _encoded(written.files),
        "hidden": _changes(written.hidden, folder / "hidden" if own_folder else None),
        "solution": _changes(written.solution, folder / "solution" if own_folder else None),
        "sources": (str(folder if own_folder else path),),
    }
    repo = terms.pop("repo")
    return _with_repository(EvalTask(**terms), (folder / repo).resolve(), path) if repo else EvalTask(**terms)


def _with_repository(task: EvalTask, repo: Path, origin: Path) -> EvalTask:
    task = replace(task, sources=(*task.sources, str(repo)))
    if not repo.exists():
        raise InputError(f"{origin} names the repository {repo}, which is not there; correct the path.")
    if repo.is_dir() and not (repo / ".git").exists():
        return replace(task, files=_folder(repo) | task.files)
    if not re.fullmatch(r"[0-9a-f]{7,64}", task.base):
        raise InputError(f"{origin} does not freeze its repository; set `base` to a commit's id, in quotes.")
    if repo.is_file():
        return replace(task, bundle=str(repo))
    bundle, commit = bundle_from(repo, task.base)
    return replace(task, bundle=str(bundle), base=commit)


def _encoded(files: dict[str, str]) -> dict[str, bytes]:
    return {name: text.encode() for name, text in files.items()}


def _folder(folder: Path) -> dict[str, bytes]:
    names = walk(folder.parent, folder.name, is_cache) if folder.is_dir() else ()
    return {name.partition("/")[2]: read_file(folder.parent / name) for name in names}


def _changes(inline: dict[str, str], beside: Path | None) -> Changes:
    if beside is None:
        return Changes(files=_encoded(inline))
    patch = beside.with_suffix(".patch")
    return Changes(read_file(patch) if patch.exists() else b"", _folder(beside) | _encoded(inline))


def _checked(task: EvalTask, suite: str) -> EvalTask:
    origin = f"The task {task.id} of {suite}"
    for path in (*task.files, *task.hidden.files, *task.solution.files, *task.pinned, task.test_folder):
        require_inside(path, origin)
    if not task.instruction.strip():
        raise InputError(f"{origin} has an empty instruction; say what the agent is to do.")
    if not (task.bundle or task.files or task.image):
        raise InputError(f"{origin} has no repository; give `repo`, `files`, or an `image` that holds /testbed.")
    if task.expect == "solved" and not task.swebench and not task.test_command:
        raise InputError(f"{origin} has no ground truth; give its `test_command`.")
    return task
