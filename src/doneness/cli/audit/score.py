"""`doneness audit score`."""

from pathlib import Path

import click
import msgspec

from doneness.audit.scoring import export_golden, run_golden, score_and_record
from doneness.cli.options import renamed_option
from doneness.cli.output import answer, json_option, print_json, print_styled
from doneness.cli.values import PATH
from doneness.errors import InputError
from doneness.report.audits import score_text

_EXIT_CODES = {"pass": 0, "fail": 1, "needs_adjudication": 3}


@click.command("score")
@renamed_option("--answer-key", "key", formerly="--key", metavar="FILE", type=PATH, help="A frozen answer key.")
@click.option("--review", "--reviewer-output", metavar="FILE", type=PATH, help="The review to score.")
@click.option("--same", metavar="ID=KEY_ID", multiple=True, help="Take a finding of the review as one of the key.")
@click.option("--golden", is_flag=True, help="Audit and score the shipped case, by default with its recorded review.")
@click.option("--export", metavar="DIR", type=PATH, help="Write the shipped case here, without its key.")
@json_option
def command(
    key: Path | None, review: Path | None, same: tuple[str, ...], golden: bool, export: Path | None, as_json: bool
) -> int:
    """Hold a review against a frozen key.

    Exit codes: 0 all matched, 1 something missed, 3 unexpected findings to adjudicate, 2 bad usage or input.
    """
    if export:
        export_golden(export)
        text = "Wrote the case; audit it there with: doneness audit run --task task.toml --dir DIR --reviewer CMD"
        answer(as_json, {"exported": str(export)}, text)
        return 0
    pairs, verdict = {theirs: ours for theirs, _, ours in (pair.partition("=") for pair in same)}, {}
    if golden and not key:
        result, score = run_golden(review, pairs)
        verdict = {"verdict": result.verdict}
    elif key and review and not golden:
        score = score_and_record(key, review, pairs, Path())
    else:
        raise InputError("give --answer-key FILE and --review FILE, or --golden for the shipped case.")
    if as_json:
        print_json(msgspec.structs.asdict(score) | verdict)
    else:
        print_styled(score_text(score) + "".join(f"\nThe audit's own verdict is {word}." for word in verdict.values()))
    return _EXIT_CODES[score.status]
