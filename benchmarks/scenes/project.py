"""Everyday use in one repository: verifying, hooks, attestations and reviews."""

from projects import assets, create, edit, package
from timing import DONENESS, run

from doneness.agents.hooking.table import CLIENTS
from scenes.changes import OLD, POSITIVE, UNITTEST, each, unit_tests
from scenes.coverage import HOOK
from scenes.stage import scene


@scene("commands whose job has no size", None)
def fixed(stage, _size):
    create(stage.root, {"part1.py": each(OLD, [1]), "test_part1.py": unit_tests("part1", each(POSITIVE, [1]))})
    for words in ("--version", "--help", "explain test-silenced", "demo", "audit selftest", "audit score --golden"):
        stage.cli(words, flat=True)
    stage.cli("audit challenge --cmd {}", UNITTEST, flat=True, ok=(0, 4))


@scene("files in the repository", 1000)
def repository(stage, size):
    create(stage.root, package() | assets(size))
    stage.cli("doctor", ok=(0, 1))
    keys = stage.cli("attest key ada", flat=True) + stage.cli("attest key", flat=True)
    with (stage.root / "doneness.toml").open("a") as settings:
        settings.write(keys)
    run("git add -A && git commit -qm keys && git tag -f base && git clone -q --bare . ../origin", stage.root)
    run("git remote add origin ../origin && git fetch -q origin && git switch -qc topic", stage.root)
    stage.cli("policy show")
    stage.cli("policy check")
    _attestations(stage)
    _reviews(stage)
    _hooks(stage)
    stage.cli("init")


def _attestations(stage):
    edit(stage.root)
    stage.cli("verify")
    stage.cli("verify", note="unchanged")
    stage.cli("verify --base origin/main --sandbox --no-cache --out ../out")
    for words in ("check", "lint", "supervise", "sign --key runner"):
        stage.cli(f"attest {words} ../out/attestation.json")
    stage.python("check_attestation('../out/attestation.json')")
    stage.python("render_report(verify_work(), 'html')")
    stage.python("verify_work(cache=False)")


def _reviews(stage):
    test = stage.root / "tests/test_part1.py"
    test.write_text(test.read_text().rpartition("\n\ndef ")[0].replace("==", ">=", 1))
    rule = stage.cli("verify --base origin/main --json", ok=(3,), note="of a weakened test")["findings"][0]["rule"]
    stage.cli("review waive {} --reason Fine. --expires 1d --key ada", rule)
    stage.cli("review approve --key ada --out ../approval.json")
    stage.cli("review accept")
    stage.cli("review reject --key ada")
    for words in ("list", "push", "fetch", "import ../approval.json"):
        stage.cli(f"review {words}", flat=True)
    run("git checkout -q .", stage.root)


def _hooks(stage):
    stage.cli("hook install claude --local", flat=True)
    stage.cli("hook uninstall claude --local", flat=True)
    for name, client in CLIENTS.items():
        for event in client.moments:
            stage.hook(name, event, **({"agent_id": "a", "agent_type": "b"} if "Subagent" in event else {}))
    edit(stage.root)
    stage.hook("claude", "Stop", "after an edit")
    stage.hook("claude", "Stop", "again")
    stage.cli("hook status")
    run("git commit -qam work", stage.root)
    head = run("git rev-parse HEAD", stage.root).output.strip()
    pushed = run([DONENESS, "hook", "run", "git"], stage.root, stdin=f"HEAD {head} refs/heads/topic {'0' * 40}\n")
    stage.record(HOOK, "git", "git pre-push", "", False, pushed)
    stage.cli("hook pause", flat=True)
    stage.cli("hook resume", flat=True)
