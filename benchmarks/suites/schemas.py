"""Your own schemas."""

from __future__ import annotations

import ctypes
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import optional, test_support
from tfnative._core.install_dirs import build_settings

FRAME = """syntax = "proto3";
import "tensorflow/core/framework/tensor.proto";
message Frame { string name = 1; tensorflow.TensorProto image = 2; }
"""
DETECTION = """syntax = "proto3";
message Detection {
  message Point { float x = 1; float y = 2; }
  string label = 1; float score = 2; int64 frame = 3; repeated Point corners = 4;
  repeated int32 classes = 5; map<string, string> tags = 6;
}
"""
FLAT = {"label": "cat", "score": 0.9, "frame": 12345, "classes": [1, 2, 3]}
NESTED = FLAT | {"corners": [{"x": 1, "y": 2}] * 4}
SMALL = {
    "four scalar fields": FLAT,
    "those and four children": NESTED,
    "those and a map": NESTED | {"tags": {"camera": "rear", "model": "v2"}},
}


def tensor_rows() -> Iterator[Row]:
    ours, theirs = test_support("schemas").both(FRAME, "Frame")
    data = tfn.serialize(ours(name="a", image=np.ones(8 << 20, np.float32)))

    def by_upb() -> Any:
        image = theirs.FromString(data).image
        shape = [dim.size for dim in image.tensor_shape.dim]
        return np.frombuffer(image.tensor_content, np.float32).reshape(shape)

    def by_us() -> Any:
        return tfn.as_numpy(tfn.parse(data, ours).image())

    work = "Your own message around a 32 MiB tensor, bytes → array"
    yield Row(work, by_us, "upb", by_upb, 1 / 1000, np.array_equal)


def onnx_rows() -> Iterator[Row]:
    if not ((onnx := optional("onnx")) and (hub := optional("huggingface_hub"))):
        return
    path = hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    model_class = tfn.schemas.load(onnx.onnx_ml_pb2).message_class("onnx.ModelProto")

    def by_us() -> Any:
        graph = tfn.load(path, model_class, mmap=True).graph()
        return [(weights.name(), list(weights.dims())) for weights in graph.initializer()]

    def by_onnx() -> Any:
        return [(weights.name, list(weights.dims)) for weights in onnx.load(path).graph.initializer]

    work = "List the weights of all-MiniLM-L6-v2, 90 MB of ONNX (target: a fifth of the memory)"
    yield Row(work, by_us, "`onnx.load`", by_onnx, 1 / 20)


def _makers_of(binary: Path) -> set[str]:
    """The processors and the compilers that an object file, or an archive of them, names."""
    command = ["readelf", "--file-header", "--string-dump=.comment", str(binary)]
    text = subprocess.run(command, capture_output=True, env=os.environ | {"LC_ALL": "C"}).stdout
    return set(re.findall(r"^ +(?:Machine:|\[ +\w+\]) +(.+)", text.decode(), re.MULTILINE))


def _built_by_this_compiler(archives: Iterable[Path]) -> list[Path]:
    """Leaves out what other compilers have put in the cache, as for Arm or macOS."""
    with tempfile.TemporaryDirectory() as folder:
        empty = Path(folder, "empty.o")
        subprocess.run(["c++", "-c", "-x", "c++", os.devnull, "-o", empty], check=True)
        makers = _makers_of(empty)
    return [archive for archive in archives if _makers_of(archive) == makers]


def bundled_protobuf_flags() -> list[str]:
    """The very libprotobuf that tfnative has, from the build's cache."""
    home = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")
    cache = Path(os.environ.get("TFNATIVE_CACHE_DIR", Path(home, "tfnative")))
    if not (sources := list(cache.glob("source-*/third_party"))):
        return []
    # Each set of patches has sources of its own, and the sanitizers' builds are larger.
    source = max(sources, key=lambda path: path.parent.stat().st_ctime)
    built = _built_by_this_compiler(cache.glob("runtime-*/libruntime.a"))
    runtimes = [path for path in built if path.stat().st_ctime > source.parent.stat().st_ctime]
    folders = "protobuf/src", "protobuf/third_party/utf8_range", "abseil-cpp"
    includes = [f"-I{source / name}" for name in folders]
    return [*includes, str(min(runtimes, key=os.path.getsize))] if runtimes else []


def compiled(flags: list[str]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = ["c++", "-std=c++17", "-O2", "-DNDEBUG", "-w", "-shared", "-fPIC"]
        source, output = Path(__file__).with_suffix(".cc"), Path(folder, "parse.so")
        subprocess.run([*command, source, "-o", output, *flags], check=True)
        library = ctypes.CDLL(str(output))
    library.parse.argtypes = [ctypes.c_int32, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_long]
    return library


def small_rows() -> Iterator[Row]:
    support, settings = test_support("schemas"), build_settings()
    ours, theirs = support.both(DETECTION, "Detection")
    messages = {name: tfn.serialize(ours(**fields)) for name, fields in SMALL.items()}
    if flags := bundled_protobuf_flags():
        bare = compiled(flags)
        bare.load(files := support.compiled(DETECTION), ctypes.c_size_t(len(files)))
        native = compiled(["-DOURS", *shlex.split(f"{settings['cflags']} {settings['libs']}")])
        for name, data in messages.items():
            by_us, by_it = (
                partial(one.parse, ours._type_id, data, len(data), 1000) for one in (native, bare)
            )
            yield Row(f"Parse {name}, 1,000 times in C++", by_us, "`DynamicMessage`", by_it, 1.2)
    for name, data in messages.items():
        names = {"parse": tfn.parse, "ours": ours, "theirs": theirs, "data": data}
        yield Row(
            f"Parse {name}, in Python",
            "parse(data, ours)",
            "upb",
            "theirs.FromString(data)",
            agree=lambda first, second: theirs.FromString(tfn.serialize(first)) == second,
            names=names,
        )


def rows() -> Iterator[Row]:
    yield from tensor_rows()
    yield from onnx_rows()
    yield from small_rows()
