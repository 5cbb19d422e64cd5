"""The tree of commands, for tests that hold all of it to a rule."""

import click

from doneness.cli import cost
from doneness.cli.main import doneness


def subcommands(command):
    if isinstance(command, click.Group):
        context = click.Context(command)
        return {name: command.get_command(context, name) for name in command.list_commands(context)}
    return cost.OTHERS if command is cost.command else {}


def walk(command=doneness, words=()):
    """Each command and group, with the words that lead to it."""
    yield words, command
    for name, below in subcommands(command).items():
        yield from walk(below, (*words, name))


def parse(words):
    """As the program would, and without running the command. It raises click's UsageError."""
    context, words = click.Context(doneness), list(words)
    while words and words[0] in (below := subcommands(context.command)):
        context = click.Context(below[words.pop(0)], parent=context)
    if isinstance(context.command, click.Group) and not context.command.invoke_without_command:
        context.fail(f"no such command: {words}")
    return context.command.make_context("doneness", words, context.parent)
