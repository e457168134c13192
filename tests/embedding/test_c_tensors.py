"""The C ABI's tensors: DLPack beside NumPy and PyTorch, and the flag that 0.2's binaries pass."""

import ctypes
import weakref

import numpy as np
import pytest

import tfnative as tfn
from support import address_of, needs_module
from support.cpp import ADDRESS, library
from tfnative import interop

ALIGNED, ALWAYS_COPY, NEVER_COPY = 2, 4, 8
NAMES = [b"dltensor", b"dltensor_versioned"]
USED_NAMES = [b"used_" + name for name in NAMES]
VALUES = np.arange(1024, dtype=np.float32)
DTYPES = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()  # noqa: SIM905

needs_versions = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs a NumPy with DLPack 1"
)
both_structs = pytest.mark.parametrize("versioned", [0, pytest.param(1, marks=needs_versions)])


def capsule_function(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((f"PyCapsule_{name}", ctypes.pythonapi))


new_capsule = capsule_function("New", ctypes.py_object, ADDRESS, ctypes.c_char_p, ADDRESS)
pointer_in = capsule_function("GetPointer", ADDRESS, ctypes.py_object, ctypes.c_char_p)
rename = capsule_function("SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)


class CError(Exception):
    pass


def check(status):
    if status < 0:
        raise CError(status, library.tfn_error_message().decode())
    return status


class Exported:
    """What C exports, for one consumer."""

    def __init__(self, tensor, versioned, flags=0):
        managed = ADDRESS()
        arguments = interop.handle(tensor), flags, versioned, ctypes.byref(managed)
        check(library.tfn_tensor_to_dlpack(*arguments))
        self.capsule = new_capsule(managed, NAMES[versioned], None)

    def __dlpack__(self, **_):
        return self.capsule

    def __dlpack_device__(self):
        return 1, 0


def imported(source, versioned, flags=0):
    capsule = source.__dlpack__(**{"max_version": (1, 0)} if versioned else {})
    managed, tensor = pointer_in(capsule, NAMES[versioned]), tfn.TensorProto()
    rename(capsule, USED_NAMES[versioned])
    check(library.tfn_tensor_from_dlpack(interop.handle(tensor), flags, versioned, managed))
    return tensor


def filled(array=VALUES, **options):
    tfn.set_numpy(tensor := tfn.TensorProto(), array, **options)
    return tensor


@both_structs
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3, 4)])
def test_every_dtype_crosses_to_numpy_and_back(versioned, shape):
    for dtype in DTYPES:
        if np.dtype(dtype) == bool and np.lib.NumpyVersion(np.__version__) < "1.25.0":
            continue  # NumPy's DLPack had no bools yet
        array = (np.arange(np.prod(shape)) % 3).astype(dtype).reshape(shape)
        for crossed in (
            np.from_dlpack(Exported(filled(array), versioned)),
            tfn.as_numpy(imported(array, versioned)),
        ):
            assert (crossed.dtype, crossed.shape) == (array.dtype, shape)
            assert np.array_equal(crossed, array)


@both_structs
def test_an_import_holds_its_source_and_a_copy_of_the_message_does_not(versioned):
    array = VALUES.copy()
    tensor, source = imported(array, versioned, NEVER_COPY), weakref.ref(array)
    copy = tfn.TensorProto(tensor)
    array[0] = 5
    del array
    assert (tfn.as_numpy(tensor)[0], tfn.as_numpy(copy)[0]) == (5, 0)
    tensor.Clear()
    assert source() is None
    assert address_of(tfn.as_numpy(imported(VALUES, versioned, ALWAYS_COPY))) != address_of(VALUES)


@both_structs
def test_any_strides_arrive_in_c_order(versioned):
    random, whole = np.random.default_rng(0), np.arange(360, dtype=np.int16).reshape(3, 4, 5, 6)
    steps = [slice(None), slice(None, None, -1), slice(1, None, 2), slice(1, 2), slice(1, 3), 0]
    for _ in range(300):
        part = np.asarray(whole[tuple(steps[step] for step in random.integers(6, size=4))])
        array = part.transpose(random.permutation(part.ndim)) if random.integers(2) else part
        arrived = tfn.as_numpy(imported(array, versioned))
        assert np.array_equal(arrived, array)
        assert (address_of(arrived) == address_of(array)) == array.flags.c_contiguous
    with pytest.raises(CError, match="not in C order"):
        imported(whole.T, versioned, NEVER_COPY)


@needs_versions
@pytest.mark.parametrize(("flags", "copy"), [(0, None), (ALWAYS_COPY, True), (NEVER_COPY, False)])
@pytest.mark.parametrize("kind", ["own", "aliased", "const", "unaligned", "values", "strings"])
def test_an_export_is_as_python_s(kind, flags, copy):
    def outcome(export):
        unaligned = np.frombuffer(b"\0" + VALUES.tobytes(), np.float32, offset=1)
        tensor = {
            "own": filled,
            "aliased": lambda: filled(alias=True),
            "const": lambda: tfn.RunCallableResponse(fetch=[VALUES]).fetch(0),
            "unaligned": lambda: filled(unaligned, alias=True),
            "values": lambda: tfn.TensorProto(dtype=tfn.DT_HALF, half_val=[15360]),
            "strings": lambda: filled(["a"]),
        }[kind]()
        before = address_of(tfn.as_numpy(tensor))
        try:
            array = export(tensor)
        except (BufferError, CError):
            return "refused"
        is_shared = np.shares_memory(array, tfn.as_numpy(tensor))
        has_moved = is_shared and address_of(array) != before
        return array.tolist(), array.flags.writeable, is_shared, has_moved, tensor.half_val_size()

    expected = outcome(lambda tensor: np.from_dlpack(tensor, copy=copy))
    assert outcome(lambda tensor: np.from_dlpack(Exported(tensor, 1, flags))) == expected


@both_structs
def test_an_export_pins_its_tensor_until_the_consumer_lets_go(versioned):
    array = np.from_dlpack(Exported(tensor := filled(), versioned))
    with pytest.raises(BufferError):
        tensor.Clear()
    del array
    tensor.Clear()


@needs_module("torch")
@pytest.mark.ecosystem
@pytest.mark.parametrize("versioned", [0, 1])
@pytest.mark.parametrize("name", ["float32", "bfloat16", "float8_e4m3fn", "float8_e5m2", "bool"])
def test_pytorch_shares_memory_both_ways(versioned, name):
    import torch

    source = torch.arange(12.0).reshape(3, 4).to(getattr(torch, name))
    array = tfn.as_numpy(tensor := imported(source, versioned, NEVER_COPY))
    assert (array.dtype.name, address_of(array)) == (name, source.data_ptr())
    assert array.astype(np.float32).tolist() == source.float().tolist()
    assert np.array_equal(tfn.as_numpy(imported(source.T, versioned)), array.T)
    back = torch.from_dlpack(Exported(tensor, versioned))
    assert (back.dtype, back.data_ptr()) == (source.dtype, address_of(tfn.as_numpy(tensor)))
    assert torch.equal(back.float(), source.float())


@pytest.mark.parametrize("flag", [16, 64, 1 << 16, 1 << 31])
def test_an_unknown_view_flag_is_refused(flag):
    tensor, found = filled(), (ctypes.c_int64 * 300)()
    handle, refusal = interop.handle(tensor), f"takes no view flag {flag}: compile the program"
    with pytest.raises(CError, match=refusal):
        check(library.tfn_tensor_get(handle, flag | ALIGNED, 2**31, 254, found))
    with pytest.raises(CError, match=refusal):
        check(library.tfn_view(handle, tensor.kTensorContentFieldNumber, None, flag))


def test_an_error_keeps_the_control_characters_of_a_name():
    assert library.tfn_type_find(b"a\x01b\x02c\x03d") < 0
    assert library.tfn_error_message().endswith(b"a\x01b\x02c\x03d")
