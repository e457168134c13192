"""C++ with no Python in it, on inputs from Google's protobuf, and beside TensorFlow."""

import importlib.util
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, ROOT, needs_tensorflow, oracle, run_python
from support.cpp import STRICT, compile_cpp, needs_compiler, run_program
from support.records import framed, header
from support.schemas import compiled, google_classes

HERE = Path(__file__).parent / "pipeline"
pytestmark = [needs_compiler, pytest.mark.compiler]

FIRST = """
syntax = "proto3";
package cam;
import "tensorflow/core/framework/tensor.proto";
import "google/protobuf/timestamp.proto";
enum Side { FRONT = 0; REAR = 1; }
message Frame {
  string name = 1;
  tensorflow.TensorProto image = 2;
  repeated bytes tiles = 3;
  oneof depth { bytes depth_map = 4; double distance = 5; }
  map<string, Frame> crops = 6;
  google.protobuf.Timestamp taken = 7;
}
"""
SECOND = """
syntax = "proto3";
package cam;
enum Side { LEFT = 0; BACK = 7; }
message Frame { int32 width = 1; Side side = 2; }
message Lens {}
"""


def floats(count):
    content = np.arange(count, dtype=np.float32).tobytes()
    return {"dtype": 1, "tensor_shape": {"dim": [{"size": count}]}, "tensor_content": content}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("pipeline")
    shutil.copytree(DATA, made, dirs_exist_ok=True)
    frame = google_classes(compiled(FIRST))("cam.Frame")
    tiles = [bytes([size % 256]) * size for size in (0, 3, 17, 40, 512, 513, 900)]
    parts = {"image": floats(300), "tiles": tiles, "depth_map": tiles[-1]}
    response = oracle.pb2("RunCallableResponse")(fetch=map(floats, [200, 1, 9, 128, 129, 500]))
    large = tfn.RunCallableResponse(fetch=[np.arange(100_000, dtype=np.float32)])
    for name, contents in {
        "first.desc": compiled(FIRST),
        "second.desc": compiled(SECOND),
        "frame.pb": frame(name="front", crops={"a": frame(**parts)}, **parts).SerializeToString(),
        "response.pb": response.SerializeToString(),
        "aligned.pb": tfn.serialize(large, align=64),
        "versions.pb": oracle.pb2("VersionDef")(producer=7).SerializeToString(),
        "empty.pb": b"",
        "cut.pb": (DATA / "graph.pb").read_bytes()[:-1],
        "four.tfrecord": framed(b"first", b"", b"x" * 200_000, b"last"),
        "claims_2_gib.tfrecord": header(2**31 - 100) + b"some bytes",
        "claims_more.tfrecord": header(2**63) + b"some bytes",
    }.items():
        (made / name).write_bytes(contents)
    with open(made / "huge.pb", "wb") as sparse:
        sparse.truncate(2**31)
    return made


def check(source, folder, *flags):
    done = run_program(compile_cpp(source, folder / source.stem, *flags), cwd=folder, text=True)
    assert done.returncode == 0, done.stderr


def test_the_program_s_own_checks(folder):
    check(HERE / "checks.cc", folder, *STRICT)


@pytest.mark.no_asan("it replaces malloc")
def test_a_warm_loop_allocates_nothing_and_refused_memory_leaks_no_handle(folder):
    check(HERE / "allocations.cc", folder, *STRICT)


def test_the_manual_s_programs_run(folder):
    programs = re.findall(r"(?s)```cpp\n(.*?)```", (ROOT / "docs" / "pipelines.md").read_text())
    assert programs
    shutil.copy(folder / "first.desc", folder / "frame.desc")
    for program in programs:
        (folder / "manual.cc").write_text(program)
        check(folder / "manual.cc", folder, *STRICT)


def tensorflow_folder():
    return Path(importlib.util.find_spec("tensorflow").origin).parent


@needs_tensorflow
@pytest.mark.parametrize("first", [[], ["-include", "dlpack/dlpack.h"]], ids=["after", "before"])
def test_dlpack_s_own_header_fits(first, folder):
    headers = tensorflow_folder() / "include/external/dlpack/include"
    check(HERE / "with_dlpack.cc", folder, "-isystem", headers, *first, *STRICT)


@pytest.mark.linux
@needs_tensorflow
@pytest.mark.no_asan("TensorFlow leaks as it exits")
def test_the_session_example_gives_tensorflow_s_answer(tmp_path):
    root, example = tensorflow_folder(), ROOT / "examples" / "tensorflow_session"
    libraries = [root / f"libtensorflow_{part}.so.2" for part in ("cc", "framework")]
    flags = ["-isystem", root / "include", *libraries, f"-Wl,-rpath,{root}", *STRICT]
    program = compile_cpp(example / "run_callable.cc", tmp_path / "run_callable", *flags)
    printed = run_python((example / "check.py").read_text(), program)
    assert printed.splitlines() == [
        "Aligned: the outputs equal TensorFlow's, and 0 payload bytes were copied.",
        "Not aligned: the outputs equal TensorFlow's, and 65536 payload bytes were copied.",
    ]
