"""Whatever `np.asarray` reads becomes a tensor. A fault here could abort, so each has a process."""

import textwrap

import pytest

from support import needs_module, needs_tensorflow, run_python

CHECK = """
import numpy as np, tfnative as tfn

def check(source, expected=None):
    expected = np.asarray(source) if expected is None else expected
    if expected.dtype.kind in "OUS":
        listed = [s.encode() if isinstance(s, str) else s for s in expected.ravel().tolist()]
        expected = np.array(listed, object).reshape(expected.shape)
    tfn.set_numpy(direct := tfn.TensorProto(), source)
    request = tfn.serving.predict_request("model", {"x": source})
    for tensor in direct, tfn.AttrValue(tensor=source).tensor(), request.inputs()["x"]:
        np.testing.assert_array_equal(tfn.as_numpy(tensor), expected, strict=True)
    print("ok")
    return direct
"""


def checks_passed(code):
    return run_python(CHECK + textwrap.dedent(code)).count("ok")


@needs_tensorflow
def test_tensorflow_values():
    code = """
        import tensorflow as tf
        names = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32"
        for name in [*names.split(), "float64", "complex64", "complex128"]:
            check(tf.cast(tf.constant([[0, 1], [2, 3]]), name))
        for value in [b"a\\0", ""], "scalar", tf.zeros([0], tf.string):
            check(tf.constant(value), np.asarray(tf.constant(value).numpy(), object))
        check(tf.Variable([1.5]))
        check(tf.Variable(["a"]))
        for dtype in tf.qint8, tf.quint8, tf.qint16, tf.quint16, tf.qint32:
            tfn.set_numpy(tensor := tfn.TensorProto(), tf.constant([1, 2], dtype))
            assert tensor.dtype() == dtype.as_datatype_enum
        assert list(tfn.TensorProto(int_val=tf.constant([1, 2])).int_val()) == [1, 2]
        try:
            tfn.set_numpy(tfn.TensorProto(), tf.Variable(1).handle)
        except tfn.TensorError:
            print("ok")
    """
    assert checks_passed(code) == 21


@pytest.mark.ecosystem
@needs_module("torch")
def test_torch_values():
    code = """
        import ml_dtypes, torch
        names = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
        for name in [*names.split(), "complex64", "complex128"]:
            check(torch.tensor([[0, 1], [1, 0]]).to(getattr(torch, name)).T)
        for name in "bfloat16", "float8_e5m2", "float8_e4m3fn":
            expected = np.array([1, -2], getattr(ml_dtypes, name))
            check(torch.tensor([1, -2]).to(getattr(torch, name)), expected)
        # This view keeps its sign in a flag, which DLPack drops.
        try:
            check(torch.tensor([1 + 2j]).conj().imag, np.float32([-2]))
        except tfn.TensorError:
            print("ok")
        try:
            tfn.NodeDef(torch.tensor(3))
        except TypeError:
            print("ok")
    """
    assert checks_passed(code) == 19


@needs_module("pyarrow")
def test_arrow_values():
    code = """
        import pyarrow as pa
        for name in "int8 int64 uint16 uint64 float16 float32 float64".split():
            check(pa.array(np.arange(5, dtype=name))[1:])
        for values in [True, False], ["a", ""], [b"\\0"]:
            check(pa.array(values))
        check(pa.array(["a", "b", "a"]).dictionary_encode())
        check(pa.chunked_array([[1], [2, 3]]))
        assert list(tfn.NodeDef(input=pa.array(["a", "b"])).input()) == ["a", "b"]
        try:
            check(pa.array(["a", None]))
        except tfn.TensorError as error:
            print("ok" * ("missing value" in str(error)))
    """
    assert checks_passed(code) == 13
