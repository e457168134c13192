"""What a file is, by its first and last bytes."""

from __future__ import annotations

import enum
import json
import os
import re
from contextlib import suppress
from typing import NamedTuple

from tfnative._core import abi, lib
from tfnative._errors import DecodeError
from tfnative._io.inflate import BrokenStreamError, inflate
from tfnative._io.places import Place
from tfnative._io.snappy import is_snappy

HEADER_SIZE = abi.TFN_RECORD_HEADER_SIZE
HEAD_SIZE, TAIL_SIZE = 1 << 16, 1 << 12

TABLE_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
SHARD_SUFFIX = re.compile(r"\.data-\d{5}-of-\d{5}$")


class Kind(enum.Enum):
    RECORDS = "a record file (TFRecord or events)"
    PARQUET = "a Parquet file"
    CHECKPOINT = "a checkpoint's index, or a one-file checkpoint"
    CHECKPOINT_DATA = "a checkpoint's data file"
    SAFETENSORS = "a .safetensors file"
    SAFETENSORS_INDEX = "the index of a sharded .safetensors model"
    NPZ = "an .npz file, which is a zip archive of arrays"
    FOREIGN = "a file of another program"
    UNMARKED = "a file with no mark of its format"  # a message has none


WEIGHTS = (Kind.CHECKPOINT, Kind.SAFETENSORS, Kind.SAFETENSORS_INDEX, Kind.NPZ)
_READERS = {
    Kind.RECORDS: "tfnative.records.read",
    Kind.PARQUET: "tfnative.records.from_parquet",
    **dict.fromkeys((*WEIGHTS, Kind.CHECKPOINT_DATA), "tfnative.checkpoints.load"),
}


class Identity(NamedTuple):
    kind: Kind
    foreign: str = ""

    @property
    def text(self) -> str:
        """The words that describe the file in an error, after "it is"."""
        reader = _READERS.get(self.kind)
        return f"{self.kind.value}, for {reader}" if reader else self.foreign or self.kind.value


_TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"
_TFJS_FIRST_KEYS = (
    rb'modelTopology|weightsManifest|generatedBy|convertedBy|format"\s*:\s*"\w+-model'
)
_ZIP_MEMBER = rb"PK\x03\x04(?s:.{26})"
_LENGTH = rb"[\x80-\xff]{0,4}[\x01-\x7f]"
_PYTORCH = "a PyTorch checkpoint; read it with torch.load, or save it as .safetensors"
_FOREIGN = {
    _TEXT_START + rb"version https://git-lfs\.": (
        "a Git LFS pointer; get the real file with `git lfs pull`"
    ),
    _TEXT_START + rb"(?i:<(?:!doctype html|!--|html[\s>]|head[\s>]|body[\s>]))": (
        "an HTML page; download the raw file, not the page that shows it"
    ),
    _TEXT_START + rb"<\?xml": "an XML document, such as a server's error reply",
    _TEXT_START + rb'\{\s*"(?:' + _TFJS_FIRST_KEYS + rb')"': (
        "a TensorFlow.js model.json; tensorflowjs_converter reads it"
    ),
    _ZIP_MEMBER + rb"(?:metadata\.json|config\.json|model\.weights\.h5)": (
        "a .keras archive; Keras's model.export() writes a SavedModel from it"
    ),
    _ZIP_MEMBER + rb"[^/\0]{1,255}/(?:data\.pkl|data/\d|byteorder|\.format_version)": _PYTORCH,
    rb"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19": _PYTORCH,
    rb"\x89HDF\r\n\x1a\n": (
        "an HDF5 file, such as a Keras .h5 model; Keras's model.export() writes a SavedModel"
    ),
    rb"(?s:.)\0\0\0TFL3": "a TensorFlow Lite model, which is a FlatBuffer",
    rb"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f": (
        "an ArrayRecord or Riegeli file; read it with the array_record package"
    ),
    rb"\0\0%b\x0a%b\x0a" % (_LENGTH, _LENGTH): (
        "the start of a one-file checkpoint, which may be cut off"
    ),
    rb"GGUF[\1-\3]\0\0\0": "a GGUF model",
    rb"\x80[\4\5]\x95(?s:.{4})\0{4}": "a Python pickle",
    rb"\x93NUMPY": "a NumPy .npy file; read it with numpy.load",
    rb"ARROW1\0\0": "an Arrow or Feather file; read it with pyarrow",
    rb"\x89PNG\r\n|\xff\xd8\xff": "an image",
    rb"(?s:.{257})ustar(?:\x0000|  \0)": "a tar archive; unpack it first",
    rb"\xff\x06\0\0sNaPpY": "compressed with Snappy; decompress it first",
    rb"BZh[1-9]1AY&SY": "compressed with bzip2; decompress it first",
    rb"\xfd7zXZ\0": "compressed with xz; decompress it first",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd; decompress it first",
}
_NPZ_START = re.compile(_ZIP_MEMBER + rb"[^\0]{0,255}?\.npy|PK\x05\x06\0{18}")
_SAFETENSORS_START = re.compile(rb'(?s:.{4})\0{4}\{\s*["}]')
_WEIGHT_MAP = re.compile(r'"weight_map"\s*:\s*\{\s*"[^"]*"\s*:\s*"[^"]*\.((?i:safetensors|bin))"')


def has_header(data: bytes, position: int = 0) -> bool:
    header = data[position : position + HEADER_SIZE]
    return len(header) == HEADER_SIZE and lib.tfn_private_find_header(header, HEADER_SIZE, 0) == 0


def _inflated_head(head: bytes, compression: str) -> bytes:
    inflated = b""
    with suppress(BrokenStreamError):
        for piece in inflate([head], compression):
            if len(inflated := inflated + piece) >= HEADER_SIZE:
                break
    return inflated


def compression_of(head: bytes) -> str | None:
    """Name the compression that a file's first bytes show, or give None.

    A record's length can look like the magic number of gzip or of zlib.
    """
    if has_header(head):
        return None
    if head.startswith(b"\x1f\x8b\x08"):
        return "gzip"
    if is_snappy(head):
        return "Snappy"
    is_deflate = len(head) >= 2 and head[0] & 0x8F == 8 and not head[1] & 0x20
    is_length = head[4:8] == bytes(4) and len(head) >= HEADER_SIZE
    if is_deflate and int.from_bytes(head[:2], "big") % 31 == 0:
        return None if is_length and not has_header(_inflated_head(head, "zlib")) else "zlib"
    return None


def looks_like_records(head: bytes) -> bool:
    compression = compression_of(head)
    if compression == "Snappy":  # no part of a block can be read by itself
        return True
    return has_header(_inflated_head(head, compression) if compression else head)


def _shard_suffix_in_json(head: bytes) -> str | None:
    if b"{" not in head[:64]:
        return None
    text = head.decode(json.detect_encoding(head), "replace").lstrip()
    found = _WEIGHT_MAP.search(text) if text.startswith("{") else None
    return found[1].lower() if found else None


def identify(head: bytes, tail: bytes = b"", name: str = "") -> Identity:
    """Say what a file is. Its name counts only for a checkpoint's data, which may be any bytes."""
    if tail.endswith(TABLE_MAGIC):
        return Identity(Kind.CHECKPOINT)
    if SHARD_SUFFIX.search(name) and not has_header(head):
        return Identity(Kind.CHECKPOINT_DATA)
    if _SAFETENSORS_START.match(head) and not has_header(head):
        return Identity(Kind.SAFETENSORS)
    if looks_like_records(head):
        return Identity(Kind.RECORDS)
    if head.startswith(b"PAR1\x15"):
        return Identity(Kind.PARQUET)
    if foreign := next((text for start, text in _FOREIGN.items() if re.match(start, head)), None):
        return Identity(Kind.FOREIGN, foreign)
    is_zip = head.startswith(b"PK\x03\x04")
    if _NPZ_START.match(head) or (is_zip and b".npy" in tail):
        return Identity(Kind.NPZ)
    if is_zip:
        return Identity(Kind.FOREIGN, "a zip archive; unpack it first")
    if (suffix := _shard_suffix_in_json(head)) == "bin":
        return Identity(Kind.FOREIGN, f"the sharded index of {_PYTORCH}")
    return Identity(Kind.SAFETENSORS_INDEX if suffix else Kind.UNMARKED)


def _ends(place: Place) -> tuple[bytes, bytes]:
    with place.open() as file:
        if len(head := file.read(HEAD_SIZE)) < HEAD_SIZE:
            return head, head[-TAIL_SIZE:]
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_SIZE))
        return head, file.read(TAIL_SIZE)


def identify_file(path: str) -> Identity:
    """Say what a regular file is. It must be no pipe, which a look would use up."""
    return identify(*_ends(Place(path)), path)


def refuse_marked(head: bytes, tail: bytes = b"", name: str = "") -> None:
    """Raise if the file is plainly no message."""
    if (found := identify(head, tail, name)).kind is not Kind.UNMARKED:
        is_made_of_messages = found.kind in (Kind.RECORDS, Kind.CHECKPOINT, Kind.CHECKPOINT_DATA)
        wanted = "one message" if is_made_of_messages else "a protobuf message"
        raise DecodeError(f"not {wanted}: it is {found.text}")


def refuse_marked_file(place: Place) -> None:
    refuse_marked(*_ends(place), place.path)
