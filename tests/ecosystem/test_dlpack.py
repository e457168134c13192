import ctypes

import ml_dtypes
import numpy as np
import pytest

import tfnative as tfn
from support import address_of, lies_within, needs_module, run_python

VALUES = np.arange(1024, dtype=np.float32)


class Foreign:
    """Speaks DLPack and nothing else."""

    def __init__(self, source):
        self.__dlpack__, self.__dlpack_device__ = source.__dlpack__, source.__dlpack_device__


def filled(array=VALUES, **options):
    tfn.set_numpy(tensor := tfn.TensorProto(), array, **options)
    return tensor


def test_storage_that_the_tensor_alone_owns_is_exported_and_pinned():
    tensor = filled()
    address = address_of(tfn.as_numpy(tensor))
    array = np.from_dlpack(tensor)
    assert (address_of(array), tensor.__dlpack_device__()) == (address, (1, 0))
    with pytest.raises(BufferError):
        tensor.Clear()
    tensor.close()
    assert np.array_equal(array, VALUES)


@pytest.mark.parametrize("kind", ["aliased", "shared", "unaligned", "const"])
def test_anything_else_is_copied_or_refused(kind):
    response = tfn.RunCallableResponse(fetch=[VALUES, {"tensor_content": b"x"}, VALUES[:3]])
    tensor = {
        "aliased": lambda: filled(VALUES, alias=True),
        "shared": lambda: tfn.TensorProto(response.fetch(0)),
        "unaligned": lambda: tfn.TensorProto.FromString(response.fetch(2).SerializeAsString()),
        "const": lambda: response.fetch(0),
    }[kind]()
    before = address_of(tfn.as_numpy(tensor))
    with pytest.raises(BufferError):  # this consumer could not be told that it is read-only
        tensor.__dlpack__(copy=False)
    array = np.from_dlpack(tensor)
    assert address_of(array) != before
    assert address_of(array) % 64 == 0
    assert (address_of(array) == address_of(tfn.as_numpy(tensor))) == (kind != "const")
    assert np.array_equal(array, VALUES[: array.size])


READ_ONLY, IS_COPIED = 1, 2
needs_flags = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs NumPy 2.1, for DLPack 1.0"
)


def flags_of(source, **options):
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    capsule = source.__dlpack__(max_version=(1, 0), **options)
    address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return ctypes.c_uint64.from_address(address + 24).value


def parsed(align=64):
    data = tfn.serialize(tfn.RunCallableResponse(fetch=[VALUES]), align=align)
    return tfn.parse(data, tfn.RunCallableResponse), data


@needs_flags
@pytest.mark.parametrize("kind", ["fetch", "mutable_fetch", "java"])
def test_copy_false_shares_an_aligned_payload_read_only(kind):
    response, data = parsed()
    if kind == "java":
        tensor = tfn.java.RunCallableResponse.parseFrom(data).getFetch(0)
    else:
        tensor = getattr(response, kind)(0)
    with tfn.testing.assert_no_copy():
        array = np.from_dlpack(tensor, copy=False)
    assert lies_within(array, data) and not array.flags.writeable
    assert flags_of(tensor, copy=False) == READ_ONLY
    response.Clear()
    assert np.array_equal(array, VALUES)


@needs_flags
def test_the_flags_say_who_else_has_the_memory():
    assert flags_of(VALUES, copy=True) == flags_of(filled(), copy=True) == IS_COPIED
    assert flags_of(parsed()[0].fetch(0)) == IS_COPIED
    assert flags_of(filled()) == flags_of(filled(), copy=False) == 0
    assert flags_of(parsed()[0].mutable_fetch(0)) == 0  # the tensor keeps that copy
    with pytest.raises(BufferError, match="not aligned"):
        flags_of(parsed(align=None)[0].fetch(0), copy=False)


@pytest.mark.parametrize("values", [[], [1], [1, 2, 3]])
def test_an_export_leaves_values_in_their_field(values):
    fields = {"dtype": 1, "tensor_shape": {"dim": [{"size": 3}]}, "float_val": values}
    tensor = tfn.TensorProto(**fields)
    assert np.array_equal(np.from_dlpack(tensor), tfn.as_numpy(tensor))
    with pytest.raises(BufferError, match="not in tensor_content"):
        tensor.__dlpack__(copy=False)
    assert tensor == tfn.TensorProto(**fields)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"dtype": tfn.DT_VARIANT},
        {"dtype": tfn.DT_INT4},
        {"dtype": 1, "tensor_content": b"abc"},
        {"dtype": 1, "tensor_shape": {"dim": [{"size": -1}]}},
        {"dtype": 1, "tensor_shape": {"dim": [{"size": n} for n in (0, 2**62, 2**62)]}},
    ],
)
@pytest.mark.parametrize("copy", [None, True, False])
def test_whatever_cannot_be_exported_is_a_buffer_error(fields, copy):
    with pytest.raises(BufferError):
        tfn.TensorProto(**fields).__dlpack__(copy=copy)


def test_an_unused_capsule_lets_go():
    tensor = filled()
    tensor.__dlpack__()
    tensor.Clear()
    assert tensor.ByteSizeLong() == 0


def test_what_dlpack_cannot_carry_is_refused():
    with pytest.raises(BufferError, match="string"):
        filled([b"a"]).__dlpack__()
    with pytest.raises(BufferError, match="CPU"):
        filled().__dlpack__(dl_device=(2, 0))


@pytest.mark.parametrize("dtype", [np.int16, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2])
def test_set_numpy_takes_any_source(dtype):
    source = filled((VALUES % 4).astype(dtype))
    copied, aliased = filled(Foreign(source)), filled(Foreign(source), alias=True)
    assert copied == aliased == source
    assert address_of(tfn.as_numpy(aliased)) == address_of(tfn.as_numpy(source))


@pytest.mark.ecosystem
@needs_module("torch")
def test_pytorch_in_both_directions():
    code = """
        import torch, tfnative as tfn
        for dtype in (torch.float32, torch.bfloat16, torch.bool, torch.float8_e4m3fn):
            source = (torch.arange(600).reshape(20, 30) % 2).to(dtype)
            tensor = tfn.TensorProto()
            tfn.set_numpy(tensor, source, alias=True)
            assert tfn.as_numpy(tensor).ctypes.data == source.data_ptr()
            tfn.set_numpy(tensor, source.T)
            taken = torch.from_dlpack(tensor)
            assert taken.data_ptr() == tfn.as_numpy(tensor).ctypes.data
            assert taken.dtype == dtype and torch.equal(taken.float(), source.T.float())
            print(tensor.dtype().name)
        data = tfn.serialize(tfn.RunCallableResponse(fetch=[source.float()]), align=64)
        tensor = tfn.parse(data, tfn.RunCallableResponse).fetch(0)
        taken = torch.from_dlpack(tensor, copy=False)
        assert taken.data_ptr() == tfn.as_numpy(tensor).ctypes.data
        assert torch.from_dlpack(tensor).data_ptr() != taken.data_ptr()
        del tensor, taken
        assert tfn.live_objects() == 0
    """
    assert run_python(code).split() == ["DT_FLOAT", "DT_BFLOAT16", "DT_BOOL", "DT_FLOAT8_E4M3FN"]
