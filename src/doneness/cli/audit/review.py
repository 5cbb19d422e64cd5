"""`doneness audit prepare`, `finalize` and `run`. Each option also has Validity Audit's name for it."""

from pathlib import Path
from typing import Any, get_args

import click

from doneness.audit.bundle import BUNDLE
from doneness.audit.prepare import Order, prepare
from doneness.cli.options import all_option, base_option, max_usd_option, model_option, timeout_option, together
from doneness.cli.output import json_option, live_progress, print_json, print_styled
from doneness.cli.values import PATH, choice
from doneness.model.audit import Context, Expected, ReviewerKind
from doneness.model.digest import digest
from doneness.model.result import Result

_folder = click.option(
    "--dir", "--run-dir", "folder", metavar="DIR", type=PATH, required=True, help="The audit's folder."
)
_workspace = click.option("--workspace", metavar="DIR", type=PATH, help="Where the artifacts' paths start.")
_reproduce = click.option("--reproduce", is_flag=True, help="Run the review's commands in the sandbox.")
_order_options = together(
    click.option("--task", "--contract", "task_file", metavar="FILE", type=PATH, required=True, help="What to audit."),
    _folder,
    _workspace,
    base_option(help="Where the work began, for the task's own checks."),
    click.option("--review-context", "context", type=choice(get_args(Context)), help="Cold, unless primed."),
    click.option("--prime", "priming", metavar="FILE", type=PATH, multiple=True, help="Show the reviewer this too."),
    click.option("--with-misses", is_flag=True, help="Show the reviewer the recorded misses too."),
    click.option(
        "--reviewer-kind", "kind", type=choice(get_args(ReviewerKind)), help="The kind that the review must state."
    ),
    click.option("--reviewer-label", "label", metavar="NAME", help="The reviewer that the review must name."),
    click.option("--operator-id", "operator", metavar="NAME", help="The operator that the review must name."),
)


def _order(kind: ReviewerKind | None, label: str | None, operator: str | None, **options: Any) -> Order:
    return Order(expected=Expected(kind, label, operator), **options)


@click.command("prepare")
@_order_options
@json_option
def prepare_command(as_json: bool, **options: Any) -> None:
    """Freeze a task's artifacts, probe them, and write a bundle for a reviewer."""
    order = _order(**options)
    with live_progress() as progress:
        prepared = prepare(order, progress)
    bundle = prepared.bundle
    if not as_json:
        from doneness.report.audits import prepared_text

        print_styled(prepared_text(prepared, order.folder))
        return
    print_json(
        {
            "task": bundle.task_id,
            "bundle": str(order.folder / BUNDLE),
            "bundle_digest": digest(bundle),
            "manifest_digest": bundle.manifest_sha256,
            "review_context": bundle.review_context,
            "priming_sources": bundle.priming_sources,
            "artifacts": bundle.artifacts,
            "checks": prepared.checked.checks + prepared.probed.checks,
            "findings": prepared.checked.findings + prepared.probed.findings,
        }
    )


@click.command("finalize")
@_folder
@click.option("--review", "--reviewer-output", metavar="FILE", type=PATH, required=True, help="The filled-in form.")
@click.option("--transcript", metavar="FILE", type=PATH, required=True, help="The reviewer's raw output, to keep.")
@_workspace
@_reproduce
@timeout_option("reproduction_seconds", default="1m", help="For each command that is reproduced.")
@all_option()
@json_option
def finalize_command(as_json: bool, everything: bool, **options: Any) -> int:
    """Judge a review of a prepared audit, and write attestation.json and report.md in its folder.

    Exit codes: 0 pass, 1 fail, 3 needs review, 4 unverifiable or changed evidence, 2 bad usage or input.
    """
    from doneness.audit.finalize import Submission, finalize

    given = Submission(**options)
    with live_progress() as progress:
        result = finalize(given, progress)
    return _show(result, given.folder, as_json, everything)


@click.command("run")
@click.option("--reviewer", metavar="CMD", required=True, help="An agent's name, such as claude, or a shell command.")
@_order_options
@model_option(help="The reviewer's model.")
@max_usd_option(help="The most that the reviewer may spend.")
@timeout_option(default="30m", help="The reviewer's time.")
@_reproduce
@all_option()
@json_option
def run_command(
    reviewer: str,
    model: str,
    max_usd: float | None,
    timeout: float,
    reproduce: bool,
    everything: bool,
    as_json: bool,
    **options: Any,
) -> int:
    """Prepare an audit, have an agent review it, and finalize it.

    The reviewer starts in a copy of the bundle, with its instructions on stdin, and writes review.json or prints it.
    """
    from doneness.audit.reviewer import Commission, run_audit

    order = _order(**options)
    commission = Commission(reviewer=reviewer, model=model, max_usd=max_usd, timeout=timeout, reproduce=reproduce)
    with live_progress() as progress:
        result = run_audit(order, commission, progress)
    return _show(result, order.folder, as_json, everything)


def _show(result: Result, folder: Path, as_json: bool, everything: bool) -> int:
    from doneness.cli.verify.command import show_result
    from doneness.report.files import write_summary

    if result.id:
        write_summary(result, folder)
    return show_result(result, as_json=as_json, everything=everything)
