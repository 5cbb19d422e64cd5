"""`doneness explain`."""

import click

from doneness.cli.options import completing
from doneness.cli.output import json_option, print_json, print_styled
from doneness.judge.rules import RULES, rule_named
from doneness.report import rules


@click.command("explain")
@click.argument("slug", metavar="[RULE]", required=False, shell_complete=completing(RULES))
@click.option("--markdown", is_flag=True, help="Print the manual's page of all rules.")
@json_option
def command(slug: str | None, markdown: bool, as_json: bool) -> None:
    """Say what a rule means and how to satisfy it honestly. With no rule, list them all."""
    rule = rule_named(slug.lower().replace("_", "-")) if slug else None
    if as_json:
        print_json(rule or list(RULES.values()))
    elif markdown:
        click.echo(rules.page(), nl=False)
    else:
        print_styled(rules.describe(rule) if rule else rules.overview())
