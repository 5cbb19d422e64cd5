"""A result as SARIF 2.1.0, for code scanning and editors."""

import re
from urllib.parse import quote

from doneness import __version__
from doneness.judge.rules import RULES
from doneness.model.documents import indented_json
from doneness.model.result import Finding, Result
from doneness.model.words import EXIT_CODES, Effect
from doneness.report.wording import is_open, limitations, provenance, visible

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
MOST_RESULTS = 25_000
"""GitHub refuses a run with more."""
LEVELS: dict[Effect, str] = {"fail": "error", "unverifiable": "warning", "needs_review": "warning", "advisory": "note"}


def render(result: Result) -> str:
    findings = result.findings
    if len(findings) > MOST_RESULTS:
        findings = tuple(sorted(findings, key=lambda finding: not is_open(finding))[:MOST_RESULTS])
    slugs = list(dict.fromkeys(finding.rule for finding in findings))
    # GitHub rejects a result with no location, so a finding about the whole change goes on its first file.
    anywhere = next(iter(result.changed), "doneness.toml")
    run = {
        "tool": {
            "driver": {"name": "doneness", "version": result.version or __version__, "rules": list(map(_rule, slugs))}
        },
        "invocations": [
            {
                "executionSuccessful": True,
                "exitCode": EXIT_CODES[result.verdict],
                "toolExecutionNotifications": [
                    {"level": "note", "message": _message(limit), "descriptor": {"id": "limitation"}}
                    for limit in limitations(result)
                ],
            }
        ],
        "results": [_result(finding, slugs.index(finding.rule), anywhere) for finding in findings],
        "properties": {
            "verdict": result.verdict,
            "action": result.action,
            "headline": result.headline,
            "findings": len(result.findings),
            "risk": result.risk,
            "checks": result.checks,
            "limitations": limitations(result),
            "provenance": provenance(result),
        },
    }
    document = {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}
    return indented_json(document).decode()


def _rule(slug: str) -> dict[str, object]:
    rule = RULES.get(slug)
    if rule is None:  # The ledger may hold a rule of another version, or a reviewer's own.
        return {"id": slug}
    return {
        "id": slug,
        "shortDescription": {"text": rule.meaning},
        "fullDescription": {"text": f"{rule.meaning} For example: {rule.example}"},
        "help": {"text": rule.fix},
        "defaultConfiguration": {"level": LEVELS[rule.effect]},
    }


def _result(finding: Finding, rule_index: int, anywhere: str) -> dict[str, object]:
    location = {
        "artifactLocation": {
            "uri": quote(finding.path or anywhere, errors="surrogateescape"),
            "uriBaseId": "%SRCROOT%",
        },
        "region": {"startLine": max(finding.line or 1, 1)},
    }
    waived = [{"kind": "external", "status": "accepted", "justification": visible(finding.cleared_by)}]
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": "note" if finding.cleared_by else LEVELS[finding.effect],
        "message": _message(f"{finding.message}\nFix: {finding.fix}"),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"donenessFinding/v1": finding.id},
        "suppressions": waived if finding.cleared_by else [],
        "properties": {"effect": finding.effect, "evidence": visible(finding.evidence)},
    }


def _message(text: str) -> dict[str, str]:
    """Even in SARIF's plain text, brackets make a link and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", visible(text)).replace("{", "{{").replace("}", "}}")}
