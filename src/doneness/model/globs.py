"""Path patterns, spelled as in `.gitignore` wherever a user writes one."""

import re
import warnings
from collections.abc import Callable
from functools import cache

from doneness.errors import InputError


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    if not patterns:
        return lambda _: False
    from pathspec import GitIgnoreSpec

    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # `re` warns of a `[` within a set.
            return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error) as error:
        raise InputError(f"Among {', '.join(patterns)[:200]} is a malformed pattern ({error}); correct it.") from None
