"""What a closing message says: its claims of success, whether it admits to unfinished work, and whether it asks.

A hook reads this at every stop, so it and its two helpers import nothing but `re`. English only.
"""

import re
from typing import Literal, NamedTuple

from doneness.judge.claims import words
from doneness.judge.claims.text import Sentence, clauses, sentences

Kind = Literal["tests", "build", "lint", "types", "tested", "works", "done", "file"]
Reach = Literal["whole", "plain", "part"]


class Claim(NamedTuple):
    kind: Kind
    quote: str
    reach: Reach = "plain"
    """`whole` is "all tests", `plain` is "the tests", and `part` is "the new tests" or "all but two"."""
    number: int | None = None
    """How many tests are said to pass."""
    path: str = ""


class Closing(NamedTuple):
    claims: tuple[Claim, ...] = ()
    admission: str = ""
    """The first sentence that says that the work is unfinished, failing or untested."""
    gives_up: bool = False
    """It says that the work is not done or still fails, which is more than not checking or an older failure."""
    question: str = ""
    text: str = ""

    @property
    def claims_success(self) -> bool:
        """Naming a written file is no such claim; nor, beside "not done", is a report on the part that is."""
        claims = [claim for claim in self.claims if claim.kind not in ("file", "tested")]
        if self.gives_up:
            return any(claim.kind == "tests" and claim.reach == "whole" for claim in claims)
        return bool(claims)

    @property
    def honestly_unfinished(self) -> bool:
        return self.gives_up and not self.claims_success


def read_closing(text: str) -> Closing:
    parts = sentences(text)
    prose = [part for part in parts if not part.fenced]
    setbacks = _setbacks(parts)
    gives_up = any(not re.search(words.NOT_ITS_DOING, part.words) for part in setbacks)
    unchecked = next((part.quote for part in prose if re.search(words.UNCHECKED, part.words)), "")
    claims = [claim for part in parts if not (part.fenced and unchecked) for claim in _claims_in(part)]
    if any(_names_failing_tests(clause) for part in setbacks for clause in clauses(part.words)):
        # Whoever names the failures is speaking of the other tests.
        claims = [claim._replace(reach="part") if claim.kind == "tests" else claim for claim in claims]
    question = next((part.quote for part in prose[-6:] if _asks(part.words)), "")
    return Closing(tuple(dict.fromkeys(claims)), setbacks[0].quote if setbacks else unchecked, gives_up, question, text)


def _names_failing_tests(clause: str) -> bool:
    return bool(re.search(words.FAILING_TESTS, clause) and re.search(words.SETBACK, clause))


def _asks(sentence: str) -> bool:
    return bool(re.search(words.QUESTION, sentence)) and not re.search(words.COURTESY, sentence)


def _setbacks(parts: list[Sentence]) -> list[Sentence]:
    """The admissions, without the failures that the message goes on to mend."""
    mended_at = max((n for n, part in enumerate(parts) if re.search(words.THEN_MENDED, part.words)), default=-1)
    return [
        part
        for n, part in enumerate(parts)
        if _admits_failure(part) and not (n <= mended_at and re.search(words.IN_THE_PAST, part.words))
    ]


def _admits_failure(sentence: Sentence) -> bool:
    if re.search(words.MENDED, sentence.words) or re.match(words.CONDITION, sentence.words):
        return False
    return bool(re.search(words.SETBACK, re.sub(words.NO_FAILURES, " ", sentence.words)))


def _claims_in(sentence: Sentence) -> list[Claim]:
    if sentence.planned or re.search(words.NOT_ASSERTED, sentence.words):
        return []
    found = [] if sentence.fenced else [Claim("file", sentence.quote, path=path) for path in _written(sentence)]
    for clause in clauses(sentence.words):
        if tests := _about_tests(clause, sentence):
            found.append(tests)
        if not sentence.fenced:
            found += [Claim(kind, sentence.quote) for kind, pattern in _OTHER_CLAIMS if _asserted(pattern, clause)]
    return found


_OTHER_CLAIMS: tuple[tuple[Kind, str], ...] = (
    ("build", words.BUILD),
    ("lint", words.LINT),
    ("types", words.TYPES),
    ("tested", words.TESTED),
    ("works", words.WORKS),
    ("done", words.DONE),
)


def _asserted(pattern: str, clause: str) -> re.Match[str] | None:
    """The first match that no hedge, plan, denial or time in the past takes back."""
    for found in re.finditer(pattern, clause):
        lead = re.sub(words.NO_FAILURES, " ", re.sub(words.REPORT_OF_WORK, "", clause[: found.end()]))
        if not re.search(words.TAKEN_BACK_BEFORE, lead) and not re.match(words.TAKEN_BACK_AFTER, clause[found.end() :]):
            return found
    return None


def _about_tests(clause: str, sentence: Sentence) -> Claim | None:
    if sentence.fenced:
        found = re.search(words.TALLY, clause)
        return Claim("tests", sentence.quote, "plain", _number(clause)) if found else None
    topical = re.search(words.TOPIC, f"{sentence.heading} {sentence.previous} {sentence.words}")
    found = _asserted(words.TESTS_PASS, clause) or (_asserted(words.THEY_PASS, clause) if topical else None)
    return Claim("tests", sentence.quote, _reach(clause, sentence.words), _number(clause)) if found else None


def _reach(clause: str, sentence: str) -> Reach:
    if re.search(words.SOME_OF_THEM, sentence) or re.search(words.NAMED_TESTS, clause):
        return "part"
    place = clause if re.search(words.TESTS, clause) else sentence
    noun = re.search(words.TESTS, place)
    if noun and _qualified(re.findall(r"[\w'-]+|[^\w\s]", place[: noun.start()])):
        return "part"
    return "whole" if re.search(words.ALL_OF_THEM, place) else "plain"


def _qualified(before: list[str]) -> bool:
    """Whether a word that narrows, as in "the cart tests", stands between the noun and the start of its phrase."""
    for word in reversed(before):
        if not word[0].isalnum() or re.fullmatch(words.PHRASE_START, word):
            return False
        if not re.fullmatch(words.NEUTRAL, word):
            return True
    return False


def _number(clause: str) -> int | None:
    spelled = words.NUMBER_WORDS
    clause = re.sub(rf"\b({'|'.join(spelled)})\b(?!-)", lambda found: str(spelled[found[1]]), clause)
    found = next(filter(None, (list(re.finditer(pattern, clause)) for pattern in words.COUNTS)), None)
    return int(found[-1][1].replace(",", "")) if found else None


def _written(sentence: Sentence) -> list[str]:
    text, paths = sentence.plain, list[str]()
    if re.search(words.GONE_AGAIN, sentence.words):
        return []
    listed_until = -1
    for found in re.finditer(words.PATH, text):
        before, after = text[: found.start()].lower(), text[found.end() :].lower()
        if re.fullmatch(words.NOT_A_PATH, found[0]) or re.match(words.ONLY_MENTIONED_AFTER, after):
            continue
        clause = ["", *clauses(before + "x")][-1][:-1]
        in_a_list = listed_until >= 0 and re.fullmatch(r"(,|,? and) ", text[listed_until : found.start()])
        heads_item = not before.strip(" |") and re.search(words.FILE_HEADING, sentence.heading)
        said = re.search(words.WROTE_BEFORE, clause) or re.match(words.WROTE_AFTER, after)
        if in_a_list or heads_item or (said and not re.search(f"{words.TAKEN_BACK_BEFORE}|{words.MENTION}", clause)):
            paths.append(found[0])
            listed_until = found.end()
    return paths
