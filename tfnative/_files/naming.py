"""Saying what a file really is, for the error of a reader that was given the wrong one."""

from __future__ import annotations

import os
from contextlib import suppress

from tfnative._errors import DecodeError
from tfnative._files.candidates import type_name
from tfnative._files.loading import read_message
from tfnative._io.sniff import Kind, identify_file
from tfnative._text.reading import FORMAT_NAMES

_MOST_PARSED = 64 << 20  # an error should be quick


def true_nature(path: str, wanted: Kind, *, advice: bool = True) -> str | None:
    """Say what a file is, in words that follow "it is".

    This gives None if the file is of the kind that was wanted, or of no known kind.
    """
    if not os.path.isfile(path):
        return None
    with suppress(OSError, DecodeError):
        found = identify_file(path)
        if found.kind is not Kind.UNMARKED:
            if found.kind is wanted:
                return None
            return found.text if advice else (found.foreign or found.kind.value).partition(";")[0]
        if os.path.getsize(path) <= _MOST_PARSED:
            with open(path, "rb") as file:
                message, form = read_message(file, None)
            nature = f"a {FORMAT_NAMES[form]} {type_name(message._type_id)}"
            return f"{nature}, for tfnative.load" if advice else nature
    return None
