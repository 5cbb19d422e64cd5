"""Past a limit there is a quick refusal, and past a cap the oldest goes."""

import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from doneness import limits
from doneness.config.decode import parse_json, parse_toml
from doneness.errors import InputError
from doneness.files.reading import read_file
from doneness.files.upkeep import DAY, trim
from doneness.ledger import chain
from doneness.repo.pruning import prune
from doneness.repo.repository import find_repository
from doneness.repo.snapshot import take_snapshot
from doneness.repo.trees import TreeFiles, diff
from doneness.verify.api import verify
from doneness.verify.request import Request
from doneness.verify.upkeep import trim_snapshots


def test_the_manual_gives_each_limit_as_the_code_has_it():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    stated = {name: figure for figure, name in re.findall(r"(?m)^\|.* \| ([\d,.]+(?: .B)?) \|.*`([A-Z_]+)` \|$", page)}
    figures = {name: value for name, value in vars(limits).items() if name.isupper() and "_" in name}
    counted = ("MOST_", "DEEPEST_")
    assert stated == {
        name: f"{n:,}" if name.startswith(counted) else limits.size_in_words(n) for name, n in figures.items()
    }


@pytest.mark.parametrize("depth", [limits.DEEPEST_SETTINGS + 1, 100_000])
def test_nesting_past_the_limit_is_refused(depth):
    lists = b"[" * depth + b"]" * depth
    for parse, data in [(parse_json, lists), (parse_toml, b"a = " + lists), (parse_toml, b"a." * depth + b"a = 1")]:
        with pytest.raises(InputError, match="nested more than 100 deep"):
            parse(data, "file")


def test_nesting_at_the_limit_is_read():
    assert parse_json(b"[" * 99 + b"[], []" + b"]" * 99, "file")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(100 * limits.GB)
    with pytest.raises(InputError, match="larger than 20 MB"):
        read_file(tmp_path / "huge")


def test_huge_uncommitted_files_are_named_before_they_are_stored(project):
    project.commit({"a": "1"})
    project.write({"small": "1", "data/set": ""})
    os.truncate(project.root / "data/set", 100 * limits.GB)
    with pytest.raises(InputError, match="Over 4 GB are uncommitted, mostly data;"):
        take_snapshot(find_repository(project.root))


@pytest.mark.parametrize(("limit", "words"), [("MOST_CHANGED_FILES", "has 3 files"), ("LARGEST_DIFF", "of text")])
def test_a_huge_change_is_refused_before_it_is_read(project, monkeypatch, limit, words):
    commit, repo = project.commit({"a": "1", "b": "2", "c": "3"}), find_repository(project.root)
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=words):
        diff(repo, repo.empty_tree, commit)


def test_endless_output_is_cut_and_a_huge_report_refused(shop):
    shop.start()
    result = verify(Request(folder=shop.root, command="yes | head -c 6000000"))
    assert len(result.runs[0].output) < limits.OUTPUT_KEPT + 100
    with pytest.raises(InputError, match="larger than 200 MB"):
        verify(Request(folder=shop.root, command="dd if=/dev/null of=junit.xml bs=1 seek=300000000"))


def test_trimming_drops_the_oldest_and_spares_the_recent(tmp_path):
    for days in range(4):
        (folder := tmp_path / str(days)).mkdir()
        (folder / "file").write_bytes(b"x" * 100_000)
        os.utime(folder, (0, datetime.now(UTC).timestamp() - days * DAY))
    trim(tmp_path.iterdir(), 350_000)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0", "1", "2"]
    trim(tmp_path.iterdir(), 0, spare=1.5 * DAY)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0", "1"]


@pytest.mark.parametrize(
    ("cap", "kept"), [(900_000, {"old verdict", "verdict", "attested"}), (1, {"verdict", "attested"})]
)
def test_snapshots_over_the_cap_go_unless_the_ledger_needs_them(project, tmp_path, monkeypatch, cap, kept):
    project.commit({"a": "1"})
    repo, trees, contents = find_repository(project.root), {}, {}
    long_ago = chain.timestamp(datetime.now(UTC) - timedelta(400))
    for name in ("unrecorded", "old verdict", "attested", "verdict"):
        contents[name] = os.urandom(1_000_000 if name == "unrecorded" else 100_000)
        project.write({"deep/er/file": contents[name]})
        with monkeypatch.context() as patch:
            if name != "verdict":
                patch.setattr(chain, "timestamp", lambda _: long_ago)
            out = tmp_path / "out" if name == "attested" else None
            trees[name] = verify(
                Request(folder=project.root, execute=False, record=name != "unrecorded", out=out)
            ).snapshot
    for path in repo.state_dir.rglob("*"):
        os.utime(path, (0, 0))
    project.write({"deep/er/file": "today"})
    monkeypatch.setattr(limits, "SNAPSHOTS_CAP", cap)
    trees["today"], contents["today"] = verify(Request(folder=project.root, execute=False)).snapshot, b"today"

    def is_whole(name):
        with TreeFiles(repo, trees[name]) as files:
            return files.read("deep/er/file") == contents[name]

    assert set(filter(is_whole, trees)) == {*kept, "today"}
    project.write({"deep/er/file": contents["unrecorded"]})
    assert take_snapshot(repo) == trees["unrecorded"]
    assert is_whole("unrecorded")


def make_old(folder):
    for path in folder.rglob("*"):
        os.utime(path, (0, 0))


@pytest.mark.parametrize(("recorded_in", "trimmed_with"), [("", "team.db"), ("team.db", "")])
def test_a_snapshot_that_the_other_ledger_needs_is_kept(project, tmp_path, monkeypatch, recorded_in, trimmed_with):
    project.commit({"a": "1"})
    project.write({"a": "2"})
    monkeypatch.setenv("DONENESS_DB", recorded_in and str(tmp_path / recorded_in))
    snapshot = verify(Request(folder=project.root, execute=False)).snapshot
    make_old((repo := find_repository(project.root)).state_dir)
    monkeypatch.setenv("DONENESS_DB", trimmed_with and str(tmp_path / trimmed_with))
    monkeypatch.setattr(limits, "SNAPSHOTS_CAP", 1)
    with chain.open_ledger(repo.state_dir) as ledger:
        trim_snapshots(repo, ledger)
    assert repo.git("show", f"{snapshot}:a") == "2"


def test_an_old_snapshot_that_is_in_use_again_is_not_pruned(project):
    project.commit({"a": "1"})
    project.write({"a": "2"})
    snapshot = take_snapshot(repo := find_repository(project.root))
    make_old(repo.state_dir)
    assert take_snapshot(repo) == snapshot
    prune(repo, ())
    assert repo.git("show", f"{snapshot}:a") == "2"
