"""Which changes count as the agent's."""

import pytest

from doneness.repo.repository import find_repository
from doneness.repo.snapshot import take_snapshot
from doneness.session import baseline
from doneness.session.state import Desk
from tests.hooks.support import Client, blocked
from tests.shop import CODE, RIGHT, WRONG
from tests.support import Project

LINES = "".join(f"line {number}\n" for number in range(20))


class Session:
    def __init__(self, project):
        self.repo = find_repository(project.root)
        self.worker = baseline.begin(self.repo, take_snapshot(self.repo), None)

    def stop(self):
        """The lines that the agent is held to have added and removed."""
        snapshot = take_snapshot(self.repo)
        self.worker = baseline.absorb_arrivals(self.repo, self.worker, snapshot)._replace(rest=snapshot)
        lines = self.repo.git("diff", "-U0", self.worker.base, snapshot).splitlines()
        return sorted(line for line in lines if line[0] in "+-" and line[:3] not in ("+++", "---"))

    def prompt(self):
        self.worker = baseline.absorb_users_changes(self.repo, self.worker, take_snapshot(self.repo))


@pytest.fixture
def upstream(project):
    project.commit({"a": LINES, "b": "b\n"})
    project.git("config", "receive.denyCurrentBranch", "updateInstead")
    return project


@pytest.fixture
def clone(upstream, tmp_path):
    upstream.git("clone", "-q", ".", str(tmp_path / "clone"))
    return Project(tmp_path / "clone")


def edit(project, old, new, *, commit=True):
    project.replace("a", f"{old}\n", f"{new}\n")
    return commit and project.commit(message=new)


@pytest.mark.parametrize("way", ["--rebase", "--no-rebase"])
def test_a_pull_in_the_middle_of_a_turn_is_not_judged_but_the_commits_around_it_are(upstream, clone, way):
    edit(clone, "line 7", "the user's")
    session = Session(clone)
    edit(clone, "line 1", "first")
    edit(upstream, "line 18", "a colleague's")
    clone.git("pull", "-q", "--no-edit", way)
    clone.commit({"c": "second\n"})
    assert session.stop() == ["+first", "+second", "-line 1"]


def test_a_pull_from_a_path_is_not_judged(upstream, clone):
    clone.git("remote", "remove", "origin")
    session = Session(clone)
    upstream.commit({"b": "theirs\n"})
    clone.git("pull", "-q", str(upstream.root), "main")
    assert session.stop() == []


def test_pushed_work_is_still_judged(clone):
    session = Session(clone)
    clone.commit({"c": "mine\n"})
    clone.git("push", "-q")
    assert session.stop() == ["+mine"]


def test_a_switch_to_an_existing_branch_is_not_judged(clone):
    clone.git("switch", "-qc", "other")
    clone.commit({"b": "other\n"})
    clone.git("switch", "-q", "main")
    session = Session(clone)
    clone.git("switch", "-q", "other")
    clone.write({"c": "mine\n"})
    assert session.stop() == ["+mine"]
    clone.git("switch", "-q", "main")
    assert session.stop() == ["+mine"]


@pytest.mark.parametrize("way", ["--ff", "--no-ff", "--squash"])
def test_work_merged_from_another_worktree_is_judged(clone, tmp_path, way):
    session = Session(clone)
    clone.git("worktree", "add", "-qb", "side", str(tmp_path / "side"))
    Project(tmp_path / "side").commit({"c": "mine\n"})
    clone.git("merge", "-q", "--no-edit", way, "side")
    assert session.stop() == ["+mine"]


def test_a_worktree_made_in_the_session_starts_from_where_it_forked(clone, tmp_path):
    session = Session(clone)
    Desk(session.repo, "one").save(session.worker)
    clone.git("worktree", "add", "-qb", "side", str(tmp_path / "side"))
    Project(tmp_path / "side").commit({"c": "mine\n"})
    repo = find_repository(tmp_path / "side")
    assert baseline.begin_late(Desk(repo, "one", "helper")).base == session.worker.base


def test_dropping_or_amending_the_users_commit_is_judged(clone):
    clone.commit({"c": "a failing test\n"})
    session = Session(clone)
    clone.write({"d": "mine\n"})
    clone.git("add", "d")
    clone.git("commit", "-q", "--amend", "--no-edit")
    assert session.stop() == ["+mine"]
    clone.git("reset", "-q", "--hard", "HEAD~1")
    assert session.stop() == ["-a failing test"]


def test_committing_the_users_earlier_edits_does_not_make_them_the_agents(clone):
    clone.write({"b": "the user's\n"})
    session = Session(clone)
    clone.commit({"c": "mine\n"})
    assert session.stop() == ["+mine"]


def test_the_first_commit_of_a_repository_is_judged(project):
    session = Session(project)
    project.commit({"a": "mine\n"})
    assert session.stop() == ["+mine"]


def test_edits_between_turns_are_told_apart_within_one_file(clone):
    session = Session(clone)
    edit(clone, "line 1", "mine", commit=False)
    clone.write({"new": "mine too\n", "picture": b"\0mine"})
    session.stop()
    edit(clone, "line 18", "the user's")
    clone.write({"b": None, "folder/b": "moved\n", "picture": b"\0theirs"})
    session.prompt()
    assert session.stop() == ["+mine", "+mine too", "-line 1"]


def test_work_that_the_user_undoes_or_leaves_behind_is_no_longer_judged(clone):
    session = Session(clone)
    clone.git("switch", "-qc", "work")
    edit(clone, "line 1", "mine")
    session.stop()
    clone.git("switch", "-q", "main")
    session.prompt()
    assert session.stop() == []


@pytest.mark.parametrize("place", ["vendor/clone", "../elsewhere", "removed"])
def test_an_agent_that_stops_in_another_folder_still_answers_for_the_project(shop, monkeypatch, place):
    shop.start(files={".gitignore": "__pycache__/\nvendor/\n"})
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop.root))
    client = Client(shop).start()
    Project.create(shop.root / "vendor/clone").commit()
    (shop.root / "../elsewhere").mkdir()
    shop.replace(CODE, RIGHT, WRONG)
    assert "test-fails" in blocked(client.stop(cwd=str((shop.root / place).resolve())))
