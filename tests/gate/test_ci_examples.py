"""The shell steps of the action and the examples, on a real remote, with a stand-in for `gh`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from msgspec.structs import replace

from doneness.gate.github import GitHub, PullRequest, Ref, WorkflowRun
from doneness.gate.publishing import Publication, announce
from doneness.gate.pull_requests import Proposal, maintainers_decisions
from doneness.traces.pull_request import GH_FIELDS
from tests.results import result
from tests.shop import CODE, RIGHT, WRONG, Shop

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
DEFAULTS = {name: entry.get("default", "") for name, entry in ACTION["inputs"].items()} | {"token": "dummy"}


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def review(login, state, commit):
    return {"user": user(login), "state": state, "commit_id": commit}


def install(folder):
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "doneness").exists():
        (folder / "doneness").symlink_to(Path(sys.executable).with_name("doneness"))


class Job:
    """A fresh clone and a fresh machine."""

    def __init__(self, origin, folder, commit, event_name, event):
        self.temp, self.clone = folder / "temp", Shop(folder / "clone")
        install(self.temp / "doneness/venv/bin")
        self.out = self.temp / "doneness/out"
        origin.git("clone", "-q", "--no-local", ".", str(self.clone.root))
        self.clone.git("fetch", "-q", "origin", commit)
        self.clone.git("checkout", "-q", "FETCH_HEAD")
        (self.temp / "event.json").write_text(json.dumps(event))
        self.env = os.environ | {
            "CI": "true",
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_REPOSITORY": "team/shop",
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_REF": commit,
            **{f"GITHUB_{name}": str(self.temp / name) for name in ("OUTPUT", "STEP_SUMMARY")},
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
        }

    def step(self, name, inputs=None, exits=0):
        [step] = [step for step in ACTION["runs"]["steps"] if step.get("id") == name]
        given = DEFAULTS | (inputs or {})
        env = {key: given[re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", value)[1]] for key, value in step["env"].items()}
        argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(
            argv, cwd=self.clone.root, env=self.env | env, capture_output=True, text=True, check=False
        )
        assert done.returncode == exits, done.stdout + done.stderr
        assert re.fullmatch(r"::stop-commands::(\w{32})\n.*::\1::\n", done.stdout, re.DOTALL)
        return dict(line.split("=", 1) for line in (self.temp / "OUTPUT").read_text().splitlines())


class Hub:
    """A pull request from a fork, whose target has moved on."""

    def __init__(self, shop, folder, file):
        self.shop, self.folder, self.file, self.jobs = shop, folder, file, 0
        self.head = shop.git("rev-parse", "topic")
        shop.git("checkout", "-q", "main")
        self.base = shop.commit({"README.md": "Moved on.\n"})
        shop.git("checkout", "-q", "--detach")
        shop.git("merge", "-q", "--no-edit", "topic")
        self.merge = shop.git("rev-parse", "HEAD")
        shop.git("update-ref", "refs/pull/7/merge", "HEAD")
        shop.git("update-ref", "refs/pull/7/head", "topic")
        shop.git("checkout", "-q", "main")
        shop.git("branch", "-D", "topic")
        self.pull = {"number": 7, "user": user("author"), "head": {"sha": self.head}}
        self.pull["base"] = {"sha": self.base, "ref": "main"}
        self.world = {"pulls": [self.pull], "pulls/7": self.pull, "pulls/7/reviews": [], "pulls/7/commits": []}
        self.world |= {"issues/7/comments": [], "collaborators/owner/permission": {"permission": "admin"}}
        self.world["artifact"] = str(folder / "none")
        self.run = {"id": 1, "event": "pull_request", "head_sha": self.head, "status": "completed"}

    def job(self, commit="refs/pull/7/merge", name="pull_request", event=None):
        self.jobs += 1
        job = Job(self.shop, self.folder / f"job{self.jobs}", commit, name, event or {"pull_request": self.pull})
        if name != "workflow_run":
            self.world["artifact"] = str(job.out)
        return job

    def publish(self, trigger=None, **inputs):
        runs = {"actions/workflows/verify.yml/runs": {"workflow_runs": [self.run]}, "sent": []}
        self.file.write_text(json.dumps(self.world | runs))
        self.last = self.job("main", "workflow_run", {"workflow_run": self.run | (trigger or {})})
        verdict = self.last.step("publish", {"publish": "verify.yml"} | inputs)["verdict"]
        self.sent = json.loads(self.file.read_text())["sent"]
        return verdict, *(body["state"] for _, path, body in self.sent if path == f"statuses/{self.run['head_sha']}")


@pytest.fixture
def world(tmp_path, monkeypatch):
    program = tmp_path / "bin/gh"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{Path(__file__).with_name("stand_in_gh.py")}" "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GH_WORLD", str(tmp_path / "world.json"))
    monkeypatch.setenv("GH_TOKEN", "dummy")
    return tmp_path / "world.json"


@pytest.mark.needs("jq")
def test_a_maintainers_approval_clears_a_forks_verdict_which_is_signed_without_a_second_run(reworded, world, home):
    hub = Hub(reworded, world.parent, world)
    job = hub.job()
    assert job.step("verify", exits=3) == {"verdict": "needs_review"}
    assert "expectation-changed" in (job.temp / "STEP_SUMMARY").read_text()
    assert hub.publish() == ("needs_review", "pending")
    method, path, comment = hub.sent[1]
    assert (method, path, "expectation-changed" in comment["body"]) == ("POST", "issues/7/comments", True)

    hub.world["issues/7/comments"] = [comment | {"id": 4, "user": user("github-actions[bot]")}]
    hub.world["issues/7/comments"] += [comment | {"id": 5, "user": user("author")}]
    hub.world["pulls/7/reviews"] = [review("owner", "APPROVED", hub.head)]
    key = {"signing-key": next(home.rglob("runner.pem")).read_text()}
    assert hub.publish({"id": 2, "event": "pull_request_review"}, **key) == ("pass", "success")
    assert hub.sent[1][:2] == ["PATCH", "issues/comments/4"]
    assert hub.last.clone.git("status", "--porcelain") == ""
    gate = ("--base", "origin/main", "--require-signed", "--require-pass", "--pin")
    assert job.clone.json("attest", "check", hub.last.out / "attestation.json", *gate)["reasons"] == []

    hub.job(hub.merge, "merge_group", {"merge_group": {"base_sha": hub.base}}).step("verify", {"fail-on": "fail"})
    hub.run |= {"event": "merge_group", "head_sha": hub.merge, "head_branch": f"gh-readonly-queue/main/pr-7-{hub.base}"}
    assert hub.publish() == ("pass", "success")


@pytest.mark.needs("jq")
def test_the_publisher_takes_no_verdict_on_other_terms_and_asks_about_edited_workflows(keyed_shop, world):
    keyed_shop.git("checkout", "-q", "-b", "topic")
    keyed_shop.commit({".github/workflows/verify.yml": "name: verify\n"})
    hub = Hub(keyed_shop, world.parent, world)
    assert hub.publish() == ("unverifiable", "failure")
    assert hub.job().step("verify", {"cmd": "true"}) == {"verdict": "pass"}
    assert hub.publish(**{"fail-on": "never"}) == ("unverifiable", "success")
    assert "another task or command" in hub.sent[1][2]["body"]
    assert hub.publish(cmd="true") == ("needs_review", "pending")
    assert "gate-edited" in hub.sent[1][2]["body"]
    assert hub.publish({"head_sha": "0" * 40}) == ("",)


@pytest.mark.needs("jq")
def test_the_actions_shards_are_merged(keyed_shop, world):
    keyed_shop.git("checkout", "-q", "-b", "topic")
    keyed_shop.replace(CODE, RIGHT, WRONG)
    keyed_shop.commit()
    job = Hub(keyed_shop, world.parent, world).job()
    assert [job.step("shard", {"shard": f"{n}/2"})["name"] for n in (1, 2)] == ["1-2", "2-2"]
    (job.temp / "doneness/shard").rename(job.temp / "doneness/shards")
    assert job.step("verify", {"merge-shards": "true", "fetch-reviews": "true"}, exits=1)["verdict"] == "fail"
    assert "2 shards" in (job.out / "report.md").read_text()
    assert (job.temp / "doneness/baseline.json").is_file()


@pytest.mark.parametrize(
    ("reviews", "decisions"),
    [
        ([("owner", "APPROVED", "head"), ("owner", "COMMENTED", "head")], ["approve"]),
        ([("reader", "COMMENTED", "head")] * 100 + [("owner", "APPROVED", "head")], ["approve"]),
        ([("owner", "APPROVED", "older")], []),
        ([("owner", "APPROVED", "head"), ("owner", "DISMISSED", "head")], []),
        ([("owner", "APPROVED", "head"), ("owner", "CHANGES_REQUESTED", "head")], ["reject"]),
        ([(login, "APPROVED", "head") for login in ("Author", "helper", "reader", "stranger", "app[bot]")], []),
    ],
)
def test_only_an_uninvolved_maintainers_latest_word_on_the_head_counts(world, reviews, decisions):
    rights = dict.fromkeys(("owner", "Author", "helper", "app[bot]"), "write") | {"reader": "read"}
    answers = {f"collaborators/{login}/permission": {"permission": right} for login, right in rights.items()}
    commits = [{"parents": [], "author": user("helper"), "committer": {}}]
    commits += [{"parents": [{"sha": "a"}] * 2, "author": user("owner")}]
    world.write_text(
        json.dumps(answers | {"pulls/7/reviews": [review(*r) for r in reviews], "pulls/7/commits": commits})
    )
    proposal = Proposal(PullRequest(7, Ref("head"), Ref("base")), "head", False, frozenset({"author"}))
    assert [each.decision for each in maintainers_decisions(GitHub("team/shop"), proposal, result())] == decisions
    if decisions:
        world.write_text(json.dumps(json.loads(world.read_text()) | {"pulls/7/commits": commits * 125}))
        beyond_the_list = maintainers_decisions(GitHub("team/shop"), proposal, result())
        assert [each.decision for each in beyond_the_list] == [word for word in decisions if word == "reject"]


def test_a_status_is_described_in_what_github_accepts(world):
    world.write_text(json.dumps({"sent": []}))
    proposal = Proposal(PullRequest(7, Ref("head"), Ref("base")), "head", True, frozenset())
    run, verdict = WorkflowRun(1, "merge_group", "head"), replace(result(), headline="é🐛" * 100)
    announce(Publication(GitHub("team/shop"), proposal, run, verdict, False), "", blocks=False)
    assert json.loads(world.read_text())["sent"][0][2]["description"] == "é?" * 70


@pytest.mark.needs("gh")
def test_the_real_gh_knows_every_field_and_flag_that_we_give_it():
    def said(*words):
        done = subprocess.run(["gh", *words], capture_output=True, text=True, check=False)
        return set(re.findall(r"[\w-]+", done.stdout + done.stderr))

    assert set(GH_FIELDS.split(",")) <= said("pr", "view", "--json")
    assert {"--method", "--input"} <= said("api", "--help")
    assert {"--repo", "--name", "--dir"} <= said("run", "download", "--help")


@pytest.mark.needs("actionlint")
def test_the_workflows_and_the_actions_own_steps_pass_actionlint(project):
    workflows = {
        f".github/workflows/{file.name}": file.read_text().replace("your-org/doneness@main", "./")
        for file in (ROOT / "examples/github").iterdir()
    }
    # actionlint reads only the inputs and outputs of an action, so its steps are linted as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    own = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})
    project.write(workflows | {"action.yml": (ROOT / "action.yml").read_text(), ".github/workflows/own.yml": own})

    def complaints():
        return subprocess.run(["actionlint"], cwd=project.root, capture_output=True, text=True, check=False)

    assert (complaints().stdout, complaints().returncode) == ("", 0)
    project.replace(".github/workflows/verify.yml", "fail-on:", "fail-when:")
    assert "fail-when" in complaints().stdout


def test_the_gitlab_jobs_merge_their_shards(reworded, tmp_path):
    pipeline = (ROOT / "examples/gitlab/gitlab-ci.yml").read_text().replace("/tmp/doneness", str(tmp_path))
    pipeline, clone = yaml.safe_load(pipeline), tmp_path / "clone"
    install(tmp_path / "bin")
    reworded.git("clone", "-q", ".", str(clone))
    env = os.environ | pipeline["variables"] | {"CI": "true", "CI_NODE_TOTAL": "2"}
    env["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = reworded.git("rev-parse", "main")

    def run(job, **more):
        script = "\n".join([*pipeline["default"]["before_script"][1:], *pipeline[job]["script"]])
        return subprocess.run(["bash", "-ec", script], cwd=clone, env=env | more, check=False).returncode

    assert [run("shard", CI_NODE_INDEX="1"), run("shard", CI_NODE_INDEX="2"), run("verify")] == [0, 0, 3]
    assert (clone / pipeline["verify"]["artifacts"]["reports"]["junit"]).is_file()


@pytest.fixture
def source(tmp_path):
    """What a user's runner or pre-commit gets of this repository."""
    copy = Shop.create(tmp_path / "source")
    shutil.copytree(ROOT / "src", copy.root / "src", ignore=shutil.ignore_patterns("__pycache__"))
    copy.commit({n: (ROOT / n).read_bytes() for n in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml")})
    return copy.root


@pytest.mark.slow
def test_the_action_installs_doneness_from_its_own_path(source, tmp_path):
    [step] = [step for step in ACTION["runs"]["steps"] if step.get("id") == "install"]
    env = os.environ | {"PYTHON": sys.executable, "GITHUB_ACTION_PATH": str(source)}
    subprocess.run(["bash", "-ec", step["run"]], cwd=tmp_path, env=env, check=True)
    assert subprocess.check_output([tmp_path / "doneness/venv/bin/doneness", "--version"]).startswith(b"doneness ")


@pytest.mark.slow
@pytest.mark.needs("pre-commit")
def test_the_pre_commit_hook_runs_the_projects_own_python_and_stops_a_broken_commit(source, shop):
    config = {
        "repos": [{"repo": str(source), "rev": Shop(source).git("rev-parse", "HEAD"), "hooks": [{"id": "doneness"}]}]
    }
    shop.start(broken=True, files={".pre-commit-config.yaml": yaml.safe_dump(config), "pytest.ini": "[pytest]\n"})
    subprocess.run(["pre-commit", "install"], cwd=shop.root, check=True)
    shop.skip_failing_test()
    with pytest.raises(subprocess.CalledProcessError) as stopped:
        shop.commit()
    assert "FAIL" in stopped.value.stderr
    shop.git("reset", "-q", "--hard")
    shop.fix()
    assert shop.commit() != shop.git("rev-parse", "base")
