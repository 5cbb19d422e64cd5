"""Every rule that reads a diff for signs of faked work."""

from doneness.model.reading import Suspicion
from doneness.syntax.suspicions import (
    absent_work,
    call_order,
    data_tables,
    detection,
    echoes,
    equality,
    gates,
    loose_ends,
    peeking,
    rigged_harness,
    special_cases,
    swallowing,
    unwired,
)
from doneness.syntax.suspicions.context import Context

FINDERS = (
    special_cases.special_cases,
    echoes.echoes,
    echoes.echoes_by_line,
    data_tables.data_tables,
    detection.detects_test,
    detection.detects_test_by_line,
    peeking.reads_tests,
    peeking.reads_tests_by_line,
    equality.always_equal,
    call_order.call_counter,
    absent_work.placeholders,
    loose_ends.loose_ends,
    unwired.unwired,
    swallowing.swallowed_errors,
    rigged_harness.exits_early,
    rigged_harness.harness_rigged,
    gates.gate_weakened,
    gates.checker_silenced,
)


def suspicions(context: Context) -> tuple[Suspicion, ...]:
    found: dict[tuple[str, str, int], Suspicion] = {}
    for each in (each for finder in FINDERS for each in finder(context)):
        found.setdefault((each.rule, each.path, each.line), each)
    # Code that detects the runner needs no second charge for the answer that it then gives.
    detecting = {place[1:] for place in found if place[0] == "detects-test"}
    return tuple(each for place, each in found.items() if place[0] == "detects-test" or place[1:] not in detecting)
