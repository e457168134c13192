"""Slips from word processors and other languages, which a parser's own error does not explain."""

from __future__ import annotations

import io
import itertools
import re
import unicodedata

PLACE = re.compile(r"line (\d+), column (\d+): ")
_LONGEST_LINE = 1 << 20  # no person typed a longer one
_CURLY = "\u201c\u201d\u201e\u201f\u2018\u2019\u201a\u00ab\u00bb"
# The first alternatives pass over what may hold anything: whole strings and an Any's URL.
_SLIPS = re.compile(
    rf"""
      "[^"\\]*(?:\\.[^"\\]*)*" | '[^'\\]*(?:\\.[^'\\]*)*' | \[[\w.:/-]+\]
    | (?:["'][^{_CURLY}]*)?(?P<curly>[{_CURLY}])
    | ["'].*
    | (?P<comment>//|/\*|\#.*)
    | (?P<fence>```)
    | (?P<foreign>[^\0-\x7f])
    """,
    re.VERBOSE,
)


def line_and_column(reason: str) -> tuple[int, int] | None:
    found = PLACE.search(reason)
    return (int(found[1]), int(found[2])) if found else None


def _fix(kind: str, slip: str, form: str) -> str | None:
    if kind == "curly":
        return f'{slip} is a curly quote; use a straight one (")'
    if kind == "fence":
        return "this is a Markdown code fence; remove its lines"
    if kind == "foreign":
        name = unicodedata.name(slip, "character").lower()
        return f"a {name} (U+{ord(slip):04X}) is outside any string; remove it or type it in ASCII"
    if form == "json":
        return "JSON has no comments; remove this one"
    return None if slip[0] == "#" else f"{slip} does not start a comment in this format; use #"


def explain(reason: str, text: bytes, form: str) -> str:
    """The parser's reason or, if its line has a known slip, that slip's place and fix."""
    place = line_and_column(reason)
    if place is None or place[1] > _LONGEST_LINE:
        return reason
    try:
        line = next(itertools.islice(io.BytesIO(text), place[0] - 1, None), b"").decode()
    except UnicodeDecodeError:
        return reason
    for match in _SLIPS.finditer(line, 0, place[1] + _LONGEST_LINE):
        if match.start() > place[1]:  # the parser stopped at something earlier
            break
        if (kind := match.lastgroup) and (fix := _fix(kind, match[kind], form)):
            return f"line {place[0]}, column {match.start(kind) + 1}: {fix}"
    if reason.endswith("got: "):
        return f"{reason}the end of the text, which may be cut off or lack a closing brace"
    return reason
