"""The typed C++ classes of a loaded schema."""

from __future__ import annotations

import re

from tfnative._core import Buffer, lib, own
from tfnative._schema import info as schema
from tfnative._schema import pool
from tfnative._schema.units import Kept, unit_id_of

MARK = "// Written by `tfnative headers`."
# What can stand in an #include, and cannot lead out of a folder.
_PART = r"(?!\.\.?(?:/|$))[^\x00-\x1f\x7f\"\\/]+"
_SOUND_NAME = re.compile(rf"{_PART}(?:/{_PART})*")


def _header_name(key: str) -> str:
    name = schema.file_info(key).name
    if not _SOUND_NAME.fullmatch(name):
        raise ValueError(f"the schema has a file named {name!r}, which cannot name a header")
    return (name.rpartition(".proto")[0] if ".proto" in name else name) + ".hpp"


def _descriptor_set(key: str) -> bytes:
    """Give the descriptor set that a header loads. Google's files need none."""
    if (unit := unit_id_of(key)) == 0:
        return b""
    files, left_out = Kept(), Kept()
    lib.tfn_private_unit_set(unit, files.struct, left_out.struct)
    return files.data


def headers_of(loaded: pool.Loaded) -> dict[str, bytes]:
    """The text of each header by its relative path, and of those that they include."""
    keys = list(loaded.file_keys)
    sources: dict[str, str] = {}
    headers = {}
    for key in keys:
        if sources.setdefault(name := _header_name(key), key) != key:
            first, second = (schema.file_info(one).name for one in (sources[name], key))
            raise ValueError(f"{first} and {second} would both have the header {name}")
        data = _descriptor_set(key)
        text = own(Buffer, lib.tfn_private_header, key.encode(), data, len(data))
        headers[name] = f"{MARK}\n".encode() + bytes(text)
        imports = str(own(Buffer, lib.tfn_private_header_imports, key.encode()), "utf-8")
        keys += [one for one in imports.split("\n") if unit_id_of(one) == 0 and one not in keys]
    return headers
