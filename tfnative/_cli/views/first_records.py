"""The first records of a record file, whole."""

from __future__ import annotations

from functools import partial
from typing import Any

import tfnative as tfn
from tfnative._cli import json_lines
from tfnative._cli.inputs import Input
from tfnative._cli.record_types import holds_no_records, known_type, printed_records, required_type
from tfnative._cli.terminal import print_escaped
from tfnative._files.candidates import type_name
from tfnative._files.classify import Content


def print_first(source: Input, count: int, given: Any, as_json: bool) -> None:
    """Print the first records, as bytes if their type is unknown. No later record is looked at."""
    if holds_no_records(source):
        return
    source.found.first_of(Content.RECORDS)
    discard_unknown = source.reading.discard_unknown
    if as_json:
        line_of = partial(json_lines.line_of, discard_unknown=discard_unknown)
        lines = printed_records(source, required_type(source, given), line_of)
        print_escaped((line for _, line in zip(range(count), lines, strict=False)), "json")
        return
    cls = known_type(source, given)
    kind = type_name(cls._type_id) if cls else "of no known type; give it with --type or --schema"
    to_text: Any = partial(tfn.to_text, discard_unknown=discard_unknown) if cls else repr
    for number, text in zip(range(count), printed_records(source, cls, to_text), strict=False):
        title = ([""] if number else []) + [f"# record {number}, {kind}"]
        print_escaped([*title, *filter(None, text.split("\n"))], "text")
