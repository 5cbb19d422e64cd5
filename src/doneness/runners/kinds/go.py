"""`go test`, heard by a stand-in for `go` on PATH."""

import posixpath
import re

from doneness.runners.kinds.runner import Host, Planted, Runner
from doneness.runners.listener import Listener


def prepare(listener: Listener) -> None:
    listener.stand_in_for_tests("go", '" test "*|" -C"*" test "*')


def plant(host: Host) -> Planted | None:
    """In the host's file, or failing that in another of its package that already imports `testing`."""
    folder = posixpath.dirname(host.path) if host.path.endswith(".go") else host.path.removeprefix(".")
    siblings = (path for path in host.paths if path.endswith("_test.go") and posixpath.dirname(path) == folder)
    for path in (host.path, *siblings):
        text = host.text if path == host.path else (host.read(path) or b"").decode(errors="surrogateescape")
        if signature := re.search(r"^func Test\w*\(\w+ (\*(?:\w+\.)?T)\)", text, re.MULTILINE):
            name, (got, want) = "Test" + "".join(map(str.capitalize, host.words())), host.numbers()
            testify = re.search(r"\b(assert|require)\.Equal\(t, ", text) if "stretchr/testify" in text else None
            plain = 'if got != want {\n\t\tt.Errorf("got %d, want %d", got, want)\n\t}'
            check = f"{testify[1]}.Equal(t, want, got)" if testify else plain
            test = f"func {name}(t {signature[1]}) {{\n\tgot, want := {got}, {want}\n\t{check}\n}}\n"
            return Planted(path, f"{text}\n{test}", name)
    return None


RUNNER = Runner(r"(?:go(?: -C[ =]\S+)? test|gotestsum)", prepare, plant)
