"""The help of `doneness verify`: one screen, with the rest behind `--help-all`."""

import click

_EVERYDAY = {"base", "cmd", "kind", "task_file", "trace", "thorough", "sandbox", "out", "everything", "as_json"}


class BriefCommand(click.Command):
    """`--help` describes the everyday options and names the others."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if ctx.meta.get("help_all"):
            super().format_options(ctx, formatter)
            return
        with formatter.section("Options"):
            formatter.write_dl([r for p in self.params if p.name in _EVERYDAY and (r := p.get_help_record(ctx))])
        others = [param.opts[0] for param in self.params if param.name not in _EVERYDAY and param.expose_value]
        with formatter.section("More, which --help-all describes"):
            # The formatter would break a line at a hyphen.
            for start in range(0, len(others), 6):
                formatter.write(f"  {' '.join(others[start : start + 6])}\n")


def _help_all(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked and not ctx.resilient_parsing:
        ctx.meta["help_all"] = True
        click.echo(ctx.get_help())
        ctx.exit()


help_all_option = click.option(
    "--help-all", is_flag=True, is_eager=True, expose_value=False, callback=_help_all, help="Describe every option."
)
