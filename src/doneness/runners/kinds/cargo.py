"""`cargo test` and nextest, heard by a stand-in for `cargo` on PATH."""

import re

from doneness.runners.kinds.runner import Host, Planted, Runner
from doneness.runners.listener import Listener

ATTRIBUTES = r"^([ \t]*)(?:(?:#\[(?:[^\[\]]|\[[^\[\]]*\])*\]|//.*)\s*)+(?:pub(?:\(\w+\))? )?(?:async )?fn "


def prepare(listener: Listener) -> None:
    listener.stand_in_for_tests("cargo", '*" test "*|*" t "*|*" nextest "*')


def plant(host: Host) -> Planted | None:
    """Just above the host test, where its module's own `assert_eq!` applies; else at the end of the file."""
    if not host.path.endswith(".rs"):
        return None
    name, (actual, expected) = "_".join(host.words()), host.numbers()
    lines = ["#[test]", f"fn {name}() {{", f"    let actual = {actual};", f"    assert_eq!(actual, {expected});", "}"]
    functions = re.finditer(ATTRIBUTES + re.escape(host.test) + r"\b", host.text, re.MULTILINE)
    beside = next((found for found in functions if re.search(r"#\[(\w+::)*test\b", found[0])), None)
    position, indent = (beside.start(), beside[1]) if beside else (len(host.text), "")
    test = "".join(f"{indent}{line}\n" for line in lines)
    return Planted(host.path, f"{host.text[:position]}\n{test}\n{host.text[position:]}", name)


RUNNER = Runner(r"cargo(?: \+\S+)? (?:test|t|nextest r(?:un)?)(?![^;&|\n]*--no-run)", prepare, plant)
