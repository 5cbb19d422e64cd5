"""How much it says that code and a test share a literal. Values are spelled as `tree.value` spells them."""

import re

ENUMERATED = re.compile(
    r"(?i)(month|day|weekday|hour|status|code|kind|type|mode|unit|op|operator|method|format|level|errno|char|flag|scheme"
    r"|version|port|base|radix|command|action|key|tag|ext|suffix|byte|token|\bc|\bch|\bb|\bcp)(\(\))?$"
)
"""The name of something that has a few well-known values."""
SIZES = re.compile(r"\b(len|length|size|count|typeof)\b")
_TERM_OF_ART = re.compile(
    r"(?i:(utf|ucs|sha|md|crc|base|ipv|latin|iso|cp|u?int|float|[uif]|py|es|tls|ssl|http|[hvx]|win|arm|amd|aes|[hre]s"
    r"|rfc|python|node|x86|aarch|windows|oauth|p)[-_ ]?v?[\d._/-]+)"
    r"|[A-Z][a-z]+(-[A-Z][a-z]*)+|0\.0\.0\.0|127\.0\.0\.1|\[?::1\]?"
)
_MADE_UP = re.compile(r"(?i)\b(foo|bar|baz|qux|alice|bob|john|jane|doe|smith|acme|lorem|hello|example\.(com|org))\b")
_OF_CLOCK_AND_CALENDAR = frozenset({20, 23, 24, 28, 29, 30, 52, 53, 59, 60, 90, 180, 270, 360, 365, 366, 3600, 86400})


def is_term_of_art(value: str) -> bool:
    """The name of an algorithm, an encoding, a header or the like."""
    return bool(_TERM_OF_ART.fullmatch(value.removeprefix('"')))


def is_arbitrary(key: str) -> bool:
    """Unlike a keyword, a symbol or a small count, it could only come from an example."""
    if key[0] != '"':
        return key != "2"
    body = re.sub(r"\\(x..|u\{?\w{4}\}?|.)", "", key[1:]).strip()
    if _TERM_OF_ART.fullmatch(body):
        return False
    shape = r"\d\W+\d|\w,? \w|\d{3}|\w@\w|^\W*\d+[a-z]*\d*$|^[A-Z]{2,}-\d\d"
    return len(body) > 1 and bool(re.search(shape, body) or _MADE_UP.search(body))


def is_familiar(number: str) -> bool:
    """Programs are full of small numbers, powers of two and ten and their neighbours, and units of time."""
    if not number.isdecimal() or len(number) > 30:
        return False
    value = int(number)
    near = (value - 1, value, value + 1)
    round_ = any(each.bit_count() == 1 or re.fullmatch(r"10+", str(each)) for each in near)
    return value < 20 or round_ or value in _OF_CLOCK_AND_CALENDAR


def weight(value: str) -> int:
    """2 for what can only be an example, 1 for what may be, and 0 for a keyword or a familiar number."""
    body = value.removeprefix('"')
    if value[0] != '"':
        return int(not is_familiar(value))
    if _TERM_OF_ART.fullmatch(body) or re.search(r"\\|[%{]", body):
        return 0
    if _MADE_UP.search(body) or (is_arbitrary(value) and re.search(r"\d", body) and len(body) > 4):
        return 2
    return int(bool(re.search(r"[^\W\d_]\d|\d[^\W\d_]|\d{3}|[^\W\d_][A-Z][a-z]|\w \w", body)))
