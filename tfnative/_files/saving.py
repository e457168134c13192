"""Saving one message, in the format that its file's name says or that the file has."""

from __future__ import annotations

import codecs
import gzip
import io
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any, Literal

from tfnative._core import Owner, abi, glue, handle_of, lib
from tfnative._core.importing import import_late
from tfnative._errors import DecodeError, EncodeError, TensorError
from tfnative._files.candidates import CONFIGS, type_name
from tfnative._files.loading import File, Format, read_message, stored_format
from tfnative._files.model_needs import Need, needs_of, require_met
from tfnative._io import saved_models
from tfnative._io.drafts import replace_file
from tfnative._io.paths import descriptor_of
from tfnative._io.places import Place, name_of, place_of
from tfnative._io.saved_models import GRAPH_NAMES
from tfnative._messages.classes import message_class
from tfnative._text.printing import json_in_ascii, printed
from tfnative._text.reading import FORMAT_NAMES
from tfnative._wire.codec import parse, serialize, serialize_chunks

_SUFFIXES: dict[Format, tuple[str, ...]] = {
    "binary": (".pb", ".binpb", ".bin"),
    "text": (".pbtxt", ".txtpb", ".textproto", ".textpb", ".prototxt", ".pbtext", ".txt"),
    "json": (".json",),
}


def format_in_name(name: str) -> Format | None:
    name = name.lower().removesuffix(".gz")
    return next((form for form, suffixes in _SUFFIXES.items() if name.endswith(suffixes)), None)


def default_format(msg: Owner) -> Format:
    """Give the format for a name that says none: text for a config, and otherwise binary.

    Serving and TensorFlow read their configs as text, under names such as models.config.
    """
    return "text" if lib.tfn_type_of(msg._handle) in CONFIGS else "binary"


def format_for(msg: Owner, place: Place) -> tuple[Format, bool]:
    """The format that a file gets if none is asked for, and whether gzip is kept from the old."""
    if form := format_in_name(place.path):
        return form, False
    is_stream = place.is_local and descriptor_of(place.path) is not None
    if not is_stream and place.is_file():
        try:
            with suppress(PermissionError):  # one may write what one may not read
                if stored := stored_format(place, lib.tfn_type_of(msg._handle)):
                    return stored
        except DecodeError as error:
            raise ValueError(
                f"{place.name}: the file that is there is {error}. To replace it, give `format`"
            ) from None
    return "text" if place.is_text else default_format(msg), False


def _chunks(msg: Owner, form: str, flags: int, align: int | None) -> list[memoryview]:
    if form == "binary":
        return serialize_chunks(msg, deterministic=True, align=align)
    if align is not None:
        raise ValueError(f"only binary can be aligned, and this would be {FORMAT_NAMES[form]}")
    try:
        chunks = [memoryview(printed(msg._handle, form, flags))]
    except EncodeError as error:
        raise EncodeError(f"cannot save as {FORMAT_NAMES[form]}: {error}") from None
    return chunks if form == "text" else [*chunks, memoryview(b"\n")]


def _write_str(msg: Owner, file: io.TextIOBase, form: str, flags: int, align: int | None) -> None:
    """Write to a text file. One in a local encoding gets only ASCII, so that it can be loaded."""
    is_unicode = codecs.lookup(file.encoding or "utf-8").name.startswith("utf-")
    for chunk in _chunks(msg, form, flags | (0 if is_unicode else abi.TFN_PRIVATE_ASCII), align):
        text = str(chunk, "utf-8")
        file.write(text if is_unicode else json_in_ascii(text))


def _write(chunks: Sequence[memoryview], compressed: bool, file: IO[bytes]) -> None:
    if not compressed:
        return glue.send(file, tuple(chunks))
    with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
        return glue.send(packed, tuple(chunks))


def is_saved_model(msg: Owner) -> bool:
    return type_name(lib.tfn_type_of(msg._handle)) == "SavedModel"


def file_for(msg: Owner, place: Place, form: str | None) -> Place:
    """Give the file to write.

    For a SavedModel and a folder, it is the one that TensorFlow reads.
    """
    if not is_saved_model(msg):
        place.refuse_folder()
    if not place.path or not place.names_a_folder():
        return place
    binary, text = map(place.child, GRAPH_NAMES)
    if form == "json" or (form == "text" and binary.exists()):
        raise ValueError(
            f"{GRAPH_NAMES[0]} is what is read from {place.name}; name a file to write instead"
        )
    keeps_text = form is None and text.exists() and not binary.exists()
    return text if form == "text" or keeps_text else binary


def _assets_of(model: Any) -> set[str]:
    return {one.filename() for meta in model.meta_graphs() for one in meta.asset_file_def()}


def _require_assets(model: Any, graph: Place, source: str | None) -> None:
    has_assets = source and os.path.isdir(os.path.join(source, "assets"))
    folder = (Place(source) if source and has_assets else graph.parent()).child("assets")
    missing = {name for name in _assets_of(model) if not folder.child(name).exists()}
    if missing:
        with suppress(DecodeError), graph.open() as file:  # the old graph may have lacked them too
            missing -= _assets_of(read_message(file, type(model))[0])
    if missing:
        raise ValueError(
            f"{graph.name}: the graph reads the asset {min(missing)!r:.200}, which is not there, "
            "so TensorFlow could not load the model; copy it there first"
        )


def require_graph_format(msg: Owner, graph: Place, form: str) -> None:
    if not is_saved_model(msg) or form != format_in_name(graph.path):
        wanted = FORMAT_NAMES[format_in_name(graph.path) or "binary"]
        raise ValueError(f"{graph.name}: TensorFlow reads this file only as a {wanted} SavedModel")


def require_loadable(msg: Owner, graph: Place, form: str, source: str | None = None) -> None:
    """Raise if a folder's variables would be left with a graph that TensorFlow cannot load.

    `source` is a model whose assets, if it has any, come with the graph.
    """
    folder = graph.parent()
    if not folder.child(saved_models.VARIABLES).is_folder():
        return
    require_graph_format(msg, graph, form)
    cls: Any = message_class("tensorflow.SavedModel")
    model = msg if isinstance(msg, cls) else parse(serialize(msg), cls)
    if folder.is_local and saved_models.has_variables(folder.path) and (needs := needs_of(model)):
        # `checkpoints` imports this package, so it is imported only now.
        prefix = saved_models.variables_prefix(folder.path)
        weights = import_late("tfnative.checkpoints").load(prefix)
        try:
            require_met(needs, {k: Need(*weights.info(k)[:2]) for k in weights}, "its variables")
        except TensorError as error:
            raise TensorError(f"{graph.name}: {error}; save it to a new folder") from None
    if graph.exists():
        if not model.meta_graphs_size():
            raise ValueError(f"{graph.name}: TensorFlow cannot load a model that has no graph")
        _require_assets(model, graph, source)


def _save_at(msg: Owner, place: Place, asked: Format | None, flags: int, align: int | None) -> None:
    target = file_for(msg, place, asked)
    form, keeps_gzip = (asked, False) if asked else format_for(msg, target)
    is_graph = os.path.basename(target.path) in GRAPH_NAMES
    if is_graph:
        require_loadable(msg, target, form)
    chunks = _chunks(msg, form, flags, align)
    if target != place and place.is_local:
        with suppress(FileExistsError):
            os.mkdir(place.path.removesuffix("/.") or "/")
    compressed = (keeps_gzip or target.path.lower().endswith(".gz")) and not target.compression
    replace_file(
        target,
        partial(_write, chunks, compressed),
        lambda: saved_models.remove_fingerprint(target.parent()) if is_graph else None,
        is_graph=is_graph,
    )


def save(
    msg: Owner,
    path: File,
    *,
    format: Literal["binary", "text", "json"] | None = None,
    discard_unknown: bool = False,
    align: int | None = None,
) -> None:
    """Write the message `msg` to `path`: a path, a URL or a file object.

    A file is replaced whole or not at all. A SavedModel may also be given a folder.

    `format` is "binary", "text" or "json". Without it, the name decides: .json is JSON, .pbtxt and
    its like are text, and .pb, .binpb and .bin are binary. Under any other name, a file keeps its
    format, and a new one is binary, or text for a ModelServerConfig or a CheckpointState. A name
    that ends in .gz is compressed.

    Text and JSON cannot hold unknown fields, so those raise EncodeError unless `discard_unknown` is
    true. `align` is as in `serialize`, for binary alone: the file's tensors are then aligned when
    it is mapped.
    """
    handle_of(msg, "save()")
    if format is not None and format not in FORMAT_NAMES:
        raise ValueError(f"format must be 'binary', 'text' or 'json', not {format!r}")
    flags = abi.TFN_KNOWN_FIELDS if discard_unknown else 0
    if (place := place_of(path, "save()", "w")) is not None:
        return _save_at(msg, place, format, flags, align)
    if not hasattr(path, "write"):
        raise TypeError(f"save() takes a path or a file object, not {type(path).__name__}")
    name = name_of(path)
    form = format or format_in_name(name) or (default_format(msg) if name else "binary")
    if not isinstance(path, io.TextIOBase):
        return glue.send(path, tuple(_chunks(msg, form, flags, align)))
    if format == "binary":
        raise TypeError("the binary format needs a file that is open in binary mode")
    return _write_str(msg, path, "json" if form == "json" else "text", flags, align)
