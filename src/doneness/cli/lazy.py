"""A group whose commands are imported only when one is called."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class LazyGroup(click.Group):
    def __init__(
        self,
        *args: Any,
        targets: Mapping[str, str],
        sections: Mapping[str, Mapping[str, str]] | None = None,
        **options: Any,
    ) -> None:
        """`targets` gives each name a `module:attribute` of this package; `sections` lets the help import none."""
        super().__init__(*args, **options)
        self._targets, self._sections = targets, sections

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._targets)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module, _, attribute = self._targets.get(cmd_name, "").partition(":")
        found: click.Command | None = getattr(import_module(f"doneness.cli.{module}"), attribute) if module else None
        return found

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self._targets and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            guess = "".join(f" Did you mean {name!r}?" for name in get_close_matches(args[0], self._targets, 1))
            ctx.fail(f"No such command {args[0]!r}.{guess}")
        return super().resolve_command(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        if self._sections is None or incomplete.startswith("-"):
            return super().shell_complete(ctx, incomplete)
        summaries = (entry for section in self._sections.values() for entry in section.items())
        return [CompletionItem(name, help=summary) for name, summary in summaries if name.startswith(incomplete)]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self._sections is None:
            super().format_commands(ctx, formatter)
            return
        width = max(map(len, self._targets))
        for title, section in self._sections.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in section.items()])
