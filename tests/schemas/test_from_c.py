"""Schemas that C loads, beside those of Python."""

import gc
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from google.protobuf import descriptor_pb2

import tfnative as tfn
from support import run_python
from support.cpp import library
from support.schemas import PIPELINE, compiled, google_classes, load_text
from tfnative import interop

DECODE_FAILED = -11


def load(descriptor_set):
    return library.tfn_schema_load(descriptor_set, len(descriptor_set))


def new(schema, name):
    return interop.take_handle(library.tfn_new(library.tfn_schema_find_type(schema, name), 0))


@pytest.mark.parametrize("first", ["c", "python"])
def test_c_and_python_share_types_that_stay_for_good(first):
    text = PIPELINE.replace("package pipeline", f"package {first}_first")
    name = f"{first}_first.Frame"
    earlier = load(compiled(text)) if first == "c" else load_text(text)
    schema, ours = load(compiled(text)), load_text(text)
    assert type(new(schema, name.encode())) is ours.message_class(name)
    del earlier, ours
    gc.collect()
    load_text(text.replace("string name = 2", "int32 name = 2"))
    (frame := new(schema, name.encode())).set_name("front")
    expected = google_classes(compiled(text))(name)(name="front")
    assert frame.SerializeAsString() == expected.SerializeToString()


def test_threads_that_load_one_set_get_one_schema():
    descriptor_set = compiled(PIPELINE.replace("package pipeline", "package threads"))
    with ThreadPoolExecutor(4) as pool:
        (schema,) = set(pool.map(load, [descriptor_set] * 40))
    assert tfn.to_text(new(schema, b"threads.Frame")) == ""


def test_a_missing_import_is_named():
    file = {"name": "a.proto", "dependency": ["lens.proto"]}
    assert load(descriptor_pb2.FileDescriptorSet(file=[file]).SerializeToString()) == DECODE_FAILED
    assert b"lens.proto" in library.tfn_error_message()


def test_a_damaged_set_loads_or_is_refused(tmp_path):
    """In a process of its own, because what loads stays."""
    sound = compiled(
        'syntax = "proto3"; message A { map<int32, A> a = 1; oneof o { bytes b = 2; } }'
    )
    choices = random.Random(0)
    for number in range(200):
        damaged = bytearray(sound)
        damaged[choices.randrange(len(sound))] = choices.randrange(256)
        (tmp_path / str(number)).write_bytes(damaged)
    code = """
        import pathlib, sys
        from tfnative import DecodeError
        from tfnative._core import lib
        def loads(data):
            try:
                return lib.tfn_schema_load(data, len(data)) > 0
            except DecodeError:
                return False
        print(sum(loads(path.read_bytes()) for path in pathlib.Path(sys.argv[1]).iterdir()))
    """
    assert 0 < int(run_python(code, tmp_path)) < 150
