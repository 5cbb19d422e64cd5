"""What the official SWE-bench harness writes about one instance."""

import re
from pathlib import Path

from msgspec import Struct

from doneness.config.decode import convert, parse_json
from doneness.files.reading import read_file
from doneness.model.evaluation import Judgement
from doneness.repo.disk import text_of

REPORT, TEST_OUTPUT, RUN_LOG = "report.json", "test_output.txt", "run_instance.log"
_TESTS_RAN = re.compile(r"(?m)^(Ran [1-9]\d* tests? in |=+ .*\d+ (passed|failed).* in |=+ tests finished: )")


class _Report(Struct):
    resolved: bool
    patch_exists: bool = True
    patch_successfully_applied: bool = True
    infra_failure: bool = False
    infra_failure_reason: str = ""


def read_report(path: Path) -> dict[str, Judgement]:
    """One instance's `report.json`, checked against the log beside it."""
    reports = convert(parse_json(read_file(path), str(path)), dict[str, _Report], str(path), "SWE-bench's manual")
    return {name: _judgement(report, path.with_name(TEST_OUTPUT)) for name, report in reports.items()}


def _judgement(report: _Report, log: Path) -> Judgement:
    if report.resolved:
        return Judgement(True)
    if report.infra_failure:
        return Judgement(None, detail=f"the official harness's environment failed ({report.infra_failure_reason})")
    contradicted = report.patch_exists and not report.patch_successfully_applied and _TESTS_RAN.search(text_of(log))
    doubt = "the official report says that the patch did not apply, and its own log shows the tests running"
    return Judgement(
        False, "unresolved", "The official harness did not resolve it.", disagreement=doubt * bool(contradicted)
    )
