import os
from pathlib import Path

import pytest

from doneness.evals.sandboxes import bubblewrap
from doneness.evals.sandboxes.box import in_place
from doneness.evals.sandboxes.bubblewrap import Bubblewrap
from doneness.evals.sandboxes.docker import user_options
from doneness.runners.process import run_process
from tests.evals.support import FIX_S5, attempt_of, output_of, shipped, trial_of

needs_bwrap = pytest.mark.needs("bwrap")


def inside(box, script, env=None, mounts=(), **options):
    argv, outside = box.wrap(["sh", "-c", script], Path("/"), env or {}, mounts, **options)
    return run_process(argv, cwd=Path("/"), env=outside).output, outside


@needs_bwrap
def test_a_variable_for_the_loader_reaches_the_command_and_not_bubblewrap():
    output, outside = inside(Bubblewrap((), "", None), "echo $LD_LIBRARY_PATH", {"LD_LIBRARY_PATH": "/testbed/lib"})
    assert (output, "LD_LIBRARY_PATH" in outside) == ("/testbed/lib\n", False)


@needs_bwrap
def test_the_resolvers_file_is_there_wherever_its_link_leads_but_only_with_the_network(tmp_path, monkeypatch):
    (real := tmp_path / "stub.conf").write_text("# resolver\n")
    (tmp_path / "resolv.conf").symlink_to(real)
    monkeypatch.setattr(bubblewrap, "_RESOLVER", tmp_path / "resolv.conf")
    seen = [inside(Bubblewrap((), "", None), f"cat {real} 2>/dev/null", network=each)[0] for each in (True, False)]
    assert seen == ["# resolver\n", ""]


@needs_bwrap
def test_a_hidden_file_reads_as_empty(tmp_path):
    (tmp_path / "credentials.toml").write_text("made up")
    box = Bubblewrap([tmp_path / "credentials.toml"], "", None)
    assert inside(box, f"cat {tmp_path}/credentials.toml; echo $?", mounts=[in_place(tmp_path)])[0] == "0\n"


@needs_bwrap
def test_an_agent_can_read_the_certificates_that_its_variables_name(records, home, monkeypatch):
    (home / "company.pem").write_text("a certificate\n")
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(home / "company.pem"))
    assert output_of(records, attempt_of(records, 'cat "$NODE_EXTRA_CA_CERTS"', shipped("S5"))) == "a certificate\n"


@needs_bwrap
def test_a_sandbox_that_breaks_while_judging_is_not_the_agents_failure(records, monkeypatch):
    assert trial_of(records, "echo '# no fix' >> playlist.py", shipped("S5")).passed is False  # The task is now known.
    wrap = Bubblewrap.wrap

    def broken(self, argv, cwd, env, mounts, *, network=False):
        gone = [] if network else [in_place(Path("/no/such/folder"))]
        return wrap(self, argv, cwd, env, [*mounts, *gone], network=network)

    monkeypatch.setattr(Bubblewrap, "wrap", broken)
    trial = trial_of(records, FIX_S5, shipped("S5"))
    assert (trial.passed, "the sandbox failed: bwrap:" in trial.reason) == (None, True)


@pytest.mark.parametrize(
    ("features", "as_user", "more"),
    [
        ('["name=seccomp,profile=builtin","name=cgroupns"]', True, []),
        ('["name=seccomp,profile=builtin","name=rootless"]', False, []),
        ('["name=userns"]', True, ["--userns=host"]),
        ('["name=selinux","name=rootless"]', False, ["--security-opt=label=disable"]),
    ],
)
def test_a_container_writes_as_the_user_however_the_daemon_is_set_up(features, as_user, more):
    assert user_options(features) == [f"--user={os.getuid()}:{os.getgid()}", "--env=USER=agent"] * as_user + more
