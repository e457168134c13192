"""as_numpy against TensorFlow's recorded answers."""

import hashlib
import json

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, run_python

CASES = [json.loads(line) for line in (DATA / "tensors.jsonl").read_text().splitlines()]


def shaped(*dims, **fields):
    return tfn.TensorProto(tensor_shape={"dim": [{"size": size} for size in dims]}, **fields)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case):
    tensor = tfn.parse(bytes.fromhex(case["proto"]), tfn.TensorProto)
    if case.get("error"):
        with pytest.raises(tfn.TensorError, match="TensorProto"):
            tfn.as_numpy(tensor)
        return
    refilled = tfn.TensorProto()
    tfn.set_numpy(refilled, tfn.as_numpy(tensor))
    arrays = [tfn.as_numpy(tensor), tfn.as_numpy(tensor, copy=True), np.asarray(refilled)]
    if "bytes" in case:
        arrays += [tfn.as_numpy(tensor, aligned=True), tfn.as_numpy(tensor, writable=True)]
    for array in arrays:
        assert (array.dtype.name, list(array.shape)) == (case["dtype"], case["shape"])
        if "strings" in case:
            assert [item.hex() for item in array.flat] == case["strings"]
        else:
            assert array.tobytes().hex() == case["bytes"]


def test_the_cases_cover_every_dtype_with_an_array_form():
    protos = [bytes.fromhex(case["proto"]) for case in CASES if not case.get("error")]
    assert len({tfn.TensorProto.FromString(proto).dtype() for proto in protos}) == 31


def test_the_reply_of_a_real_server():
    name = "run_callable_response.pb"
    expected = json.loads((DATA / "expected.json").read_text())[name]
    response = tfn.parse((DATA / name).read_bytes(), tfn.RunCallableResponse)
    for tensor, wanted in zip(response.fetch(), expected["fetch"], strict=True):
        array = tfn.as_numpy(tensor)
        assert (array.dtype.name, list(array.shape)) == (wanted["dtype"], wanted["shape"])
        if "strings" in wanted:
            assert [item.hex() for item in array] == wanted["strings"]
        else:
            assert hashlib.sha256(array.tobytes()).hexdigest() == wanted["sha256"]
    devices = response.metadata().step_stats().dev_stats()
    assert sum(device.node_stats_size() for device in devices) == expected["node_stats"]


def test_unused_bits_of_sub_byte_content_are_cleared():
    tensor = shaped(2, dtype=tfn.DT_INT4, tensor_content=b"\xfe\x01")
    assert tfn.as_numpy(tensor).tobytes() == b"\x0e\x01"
    with pytest.raises(tfn.TensorError, match="unused bits"):
        tfn.as_numpy(tensor, copy=False)


@pytest.mark.parametrize(
    ("dims", "fields", "words"),
    [
        ([3], {"dtype": 1, "tensor_content": b"1234"}, r"has 4 bytes, but DT_FLOAT \[3\] needs 12"),
        ([2**40], {"dtype": 1, "float_val": [1]}, "max_bytes"),
        ([2**40], {"dtype": 7, "string_val": [b"x"]}, "max_bytes"),
        ([2**40], {"dtype": 7, "tensor_content": b"\0"}, "too short"),
        ([1] * 65, {"dtype": 1}, "rank 65 is past the limit"),
        ([0, 2**62, 2**62], {"dtype": 1}, "NumPy cannot hold"),
        ([], {"dtype": 21}, "DT_VARIANT has no array form"),
    ],
)
def test_refusals_name_the_cause(dims, fields, words):
    with pytest.raises(tfn.TensorError, match=words):
        tfn.as_numpy(shaped(*dims, **fields))


def test_max_bytes_limits_only_expansion():
    assert tfn.as_numpy(shaped(4, dtype=1, float_val=[1, 2, 3, 4]), max_bytes=1).size == 4
    assert tfn.as_numpy(shaped(4, dtype=1, float_val=[1]), max_bytes=16).size == 4
    with pytest.raises(tfn.TensorError, match=r"max_bytes \(15\)"):
        tfn.as_numpy(shaped(4, dtype=1, float_val=[1]), max_bytes=15)


def test_only_tensors_have_arrays():
    for wrong in (tfn.NodeDef(), b""):
        with pytest.raises(TypeError):
            tfn.as_numpy(wrong)
        with pytest.raises(TypeError):
            tfn.set_numpy(wrong, [1])


def test_without_ml_dtypes_the_error_names_it():
    code = """
        import sys
        sys.modules["ml_dtypes"] = None
        import tfnative as tfn
        try:
            tfn.as_numpy(tfn.TensorProto(dtype=tfn.DT_BFLOAT16))
        except tfn.TensorError as error:
            print(error)
    """
    assert "bfloat16: it needs the optional ml_dtypes" in run_python(code)
