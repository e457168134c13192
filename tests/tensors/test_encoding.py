import numpy as np
import pytest

import tfnative as tfn
from support.oracle import pb2

GRID = np.arange(24).reshape(2, 3, 4)


@pytest.mark.parametrize(
    "array",
    [
        GRID,
        GRID.T,
        GRID[:, ::2],
        GRID.astype(">i8"),
        np.broadcast_to(1, 5),
        GRID[0, 0, 1],
        GRID[:0],
    ],
)
def test_any_layout_becomes_little_endian_content(array):
    tensor = tfn.TensorProto(float_val=[1], version_number=2, tensor_shape={"unknown_rank": True})
    tfn.set_numpy(tensor, array)
    expected = pb2("TensorProto")(
        dtype="DT_INT64",
        tensor_shape={"dim": [{"size": size} for size in array.shape]},
        version_number=2,
        tensor_content=array.astype("<i8").tobytes(),
    )
    assert tensor.SerializeAsString() == expected.SerializeToString()


@pytest.mark.parametrize(
    ("array", "strings"),
    [
        (np.array(["é", "bc"]), ["é".encode(), b"bc"]),
        (np.array([[b"a", b"b"], [b"c", b"d"]]).T, [b"a", b"c", b"b", b"d"]),
        (np.array([b"a\0", "b"], object), [b"a\0", b"b"]),
        ([b"a\0"], [b"a\0"]),
        (b"", [b""]),
    ],
)
def test_strings_go_to_string_val(array, strings):
    tfn.set_numpy(tensor := tfn.TensorProto(), array)
    assert (tensor.dtype(), tensor.string_val()) == (tfn.DT_STRING, strings)
    assert tfn.as_numpy(tensor).shape == np.shape(array)


@pytest.mark.parametrize(
    ("array", "options", "words"),
    [
        (np.array(["2020"], "datetime64[Y]"), {}, "no dtype for"),
        (np.array([b"a", 1], object), {}, "element 1 is int"),
        (np.array(["\ud800"]), {}, "element 0"),
        (np.array([2], np.uint8).view(bool), {}, "neither 0 nor 1"),
        (GRID.T, {"alias": True}, "C-contiguous"),
    ],
)
def test_a_refused_array_changes_nothing(array, options, words):
    tensor = tfn.TensorProto(float_val=[1])
    with pytest.raises(tfn.TensorError, match=words):
        tfn.set_numpy(tensor, array, **options)
    assert tensor == tfn.TensorProto(float_val=[1])
