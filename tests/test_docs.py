"""The manual names only commands, options and pages that exist."""

import re
import shlex
from contextlib import suppress

import click
import pytest
from markdown_it import MarkdownIt

from doneness.audit.links import Links
from doneness.cli.main import COMMANDS, doneness
from tests.commands import subcommands
from tests.manual.examples import PAGES, ROOT

# At the start of a line, or after a prompt, an operator, `--`, a setting's key or variables. Two spaces start a remark.
CALL = re.compile(
    r"""(?m)(?:^|\$ |\$\(|[|&;] | -- |: "?|\buvx? (?:run )?)\s*(?:[A-Z_]+=\S+ )*doneness ((?:\S| (?! ))+)"""
)
# Prose also leaves out the program's name, as in `task close --rev REV`.
SHORT_CALL = re.compile(rf"(?:{'|'.join(COMMANDS)}) (?!=).+")
PLACEHOLDER = re.compile(r"[A-Z][A-Z_]*|<.+>|\$.+|\.\.\.")


def command_lines(text):
    for block in MarkdownIt("commonmark").enable("table").parse(text):
        for token in block.children or [block]:
            if token.type in ("fence", "code_block", "code_inline"):
                lines = re.sub(r"\s*\\\n\s*", " ", token.content).splitlines()
                typed = [line for line in lines if token.info != "console" or line.startswith("$ ")]
                yield from CALL.findall("\n".join(typed))
            if token.type == "code_inline" and SHORT_CALL.fullmatch(token.content):
                yield token.content


def words_of(line):
    """In a JSON string, the command line ends at the closing quote."""
    lexer = shlex.shlex(line.rpartition('"')[0] if line.count('"') % 2 else line, posix=True, punctuation_chars=";&)")
    lexer.whitespace_split = True
    with suppress(ValueError):  # A remark can hold an apostrophe.
        for word in lexer:
            if re.fullmatch(r"[;&)|]+|--|<|\d?>.*", word):
                return
            yield word.strip("[]")


def is_allowed(parameter, value):
    choices = getattr(parameter.type, "choices", None)
    return not choices or PLACEHOLDER.fullmatch(value) or set(value.split("|")) <= set(choices)


def fault_in(line):
    command, words, arguments = doneness, words_of(line), []
    for word in words:
        if re.match(r"--?[a-z]", word):
            name, _, value = word.partition("=")
            option = next((p for p in command.params if name in (*p.opts, *p.secondary_opts)), None)
            if option is None and name not in ("-h", "--help"):
                return f"no option {name}"
            if option and not option.is_flag and not is_allowed(option, value := value or next(words, "VALUE")):
                return f"{name} cannot be {value}"
        elif word in (below := subcommands(command)):
            command = below[word]
            arguments = [p for p in command.params if isinstance(p, click.Argument)]
        elif isinstance(command, click.Group):
            return "" if PLACEHOLDER.fullmatch(word) else f"no command {word}"
        elif arguments and not is_allowed(arguments.pop(0), word):
            return f"no choice {word}"
    return ""


def faults_in(text):
    return [f"{line}: {fault}" for line in command_lines(text) if (fault := fault_in(line))]


@pytest.mark.parametrize("page", PAGES)
def test_every_command_and_option_on_the_page_exists(page):
    assert faults_in((ROOT / page).read_text(encoding="utf-8")) == []


def test_the_readme_lists_every_page():
    index = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Manual")[2]
    assert [page for page in PAGES[1:] if f"({page})" not in index] == []


def test_every_relative_link_and_anchor_leads_somewhere():
    _, broken = Links(ROOT.resolve(), ROOT, PAGES).probe()
    assert [f"{link.path}:{link.line}: {link.message}" for link in broken] == []


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Run `doneness verfiy`.", "no command verfiy"),
        ("Run `doneness task check delete 1`.", "no command delete"),
        ("Run `task close 1 --run CMD`.", "no option --run"),
        ("| a |\n| - |\n| `doneness cost export [--by day]` |", "no option --by"),
        ("```\n$ A=b doneness verify --cmd 'a --b' \\\n    --strict\n```", "no option --strict"),
        ("```\ncd a && doneness verify --kind=feature  a remark\n```", "--kind cannot be feature"),
        ("    doneness hook install claude|cursor", "no choice claude|cursor"),
        ('```json\n{"command": "doneness hook state"}\n```', "no command state"),
    ],
)
def test_a_wrong_command_line_is_caught(text, fault):
    [found] = faults_in(text)
    assert found.endswith(fault)
