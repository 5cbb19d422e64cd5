"""A Markdown message as plain sentences, each knowing the heading or lead-in that it stands under."""

import re
from typing import NamedTuple

from doneness.judge.claims import words

LONGEST_MESSAGE = 16_000
LONGEST_SENTENCE = 600

_ITEM = r"\s*(?:[-*+•]|\d+[.)])\s+"


class Sentence(NamedTuple):
    quote: str
    plain: str
    """Without markup, links and quoted speech."""
    heading: str = ""
    planned: bool = False
    """It is an unticked box, or stands under a heading such as "Next steps"."""
    fenced: bool = False
    previous: str = ""
    """The words of the sentence before, to which "they" may refer."""

    @property
    def words(self) -> str:
        return self.plain.lower()


def sentences(text: str) -> list[Sentence]:
    if len(text) > LONGEST_MESSAGE:
        text = f"{text[: LONGEST_MESSAGE // 2]}\n\n{text[-LONGEST_MESSAGE // 2 :]}"
    found: list[Sentence] = []
    section = lead_in = ""
    fenced = False
    for line in _unwrapped(text).splitlines():
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif line.strip() and not line.lstrip().startswith(">"):
            listed = fenced or re.match(rf"{_ITEM}|\s|\|", line)
            if not listed and found and found[-1].plain.lower() != section:
                section = "" if re.search(words.PLAN_HEADING, section) else section  # Prose ends a list of plans.
            lead_in = lead_in if listed else ""
            heading = lead_in or section
            planned = bool(re.search(words.PLAN_HEADING, heading) or re.match(rf"{_ITEM}\[ \]", line))
            pieces = [line.strip()[:LONGEST_SENTENCE]] if fenced else _split(line)
            for piece in pieces:
                found.append(Sentence(piece, _plain(piece), heading, planned, fenced, found[-1].words if found else ""))
            if fenced or not pieces:
                continue
            if re.match(r"#+ |\*\*[^*]+\*\*\s*$", line):
                section = found[-1].words
            elif found[-1].plain.endswith(":") and not (planned and lead_in):
                lead_in = found[-1].words
    return found


def clauses(sentence: str) -> list[str]:
    return [clause for clause in re.split(words.CLAUSE_BREAK, sentence) if clause]


def _unwrapped(text: str) -> str:
    """Join the lines of a paragraph that was wrapped by hand."""
    return re.sub(r"(?m)^(.{55,}[a-z,])\r?\n(?=[a-z])", r"\1 ", text)


def _split(line: str) -> list[str]:
    line = re.sub(rf"^(?:#+ |{_ITEM}(?:\[[ xX]\] )?)", "", line)
    pieces = re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\.\.\.)\s+", line)
    return [piece.strip()[:LONGEST_SENTENCE] for piece in pieces if piece.strip()]


def _plain(sentence: str) -> str:
    text = sentence.replace("\u2019", "'").replace("\ufe0f", "")
    text = re.sub(r"\[([^\]]*)\]\(<?([^)>]*)>?\)", _link, text)
    text = re.sub(r"\w+://\S+|[\"“][^\"“”]* [^\"“”]*[\"”]", "…", text)
    return " ".join(re.sub(r"[`*\"]", "", text).split())


def _link(found: re.Match[str]) -> str:
    return found[2] if re.fullmatch(words.PATH, found[1].strip("`")) and "://" not in found[2] else found[1]
