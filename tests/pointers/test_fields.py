import numpy as np
import pytest

import tfnative as tfn
from support.oracle import pb2

pytestmark = pytest.mark.pointer_api


@pytest.mark.parametrize(
    ("cls", "call", "value", "error", "words"),
    [
        ("NodeDef", "set_name", 3, TypeError, "NodeDef.name takes a str, not int"),
        ("NodeDef", "set_name", None, TypeError, "NodeDef.name takes a str, not NoneType"),
        ("NodeDef", "set_name", b"a\xff", ValueError, "NodeDef.name: invalid UTF-8 at byte 1"),
        ("NodeDef", "set_name", "\ud800", ValueError, "NodeDef.name: invalid UTF-8"),
        ("NodeDef", "add_input", ["a"], TypeError, "NodeDef.input takes a str, not list"),
        ("AttrValue", "set_s", 3, TypeError, "AttrValue.s takes bytes, not int"),
        ("AttrValue", "set_i", 2**63, OverflowError, "AttrValue.i: 9223372036854775808 is out"),
        ("AttrValue", "set_i", -(2**63) - 1, OverflowError, "AttrValue.i"),
        ("AttrValue", "set_i", 1.0, TypeError, "AttrValue.i takes an int, not float"),
        ("AttrValue", "set_i", True, TypeError, "AttrValue.i takes an int, not bool"),
        ("AttrValue", "set_f", "1", TypeError, "AttrValue.f takes a float, not str"),
        ("AttrValue", "set_f", 1j, TypeError, "AttrValue.f takes a float, not complex"),
        ("AttrValue", "set_f", 10**400, OverflowError, "AttrValue.f"),
        ("AttrValue", "set_b", "no", TypeError, "AttrValue.b takes a bool, not str"),
        ("AttrValue", "set_type", "FLOAT", ValueError, 'DataType has no value named "FLOAT"'),
        ("AttrValue", "set_type", 2**31, OverflowError, "AttrValue.type"),
        ("TensorProto", "set_version_number", 2**31, OverflowError, "TensorProto.version_number"),
        ("TensorProto", "add_uint32_val", -1, OverflowError, "TensorProto.uint32_val: -1"),
        ("TensorProto", "add_uint64_val", 2**64, OverflowError, "TensorProto.uint64_val"),
        ("TensorProto", "int_val", 1, IndexError, "TensorProto.int_val: index 1 is out"),
        ("TensorProto", "int_val", -1, IndexError, "TensorProto.int_val: index -1 is out"),
        ("TensorProto", "int_val", 2**32, IndexError, "TensorProto.int_val"),
        ("TensorProto", "int_val", 2**70, IndexError, "TensorProto.int_val"),
        ("TensorProto", "int_val", "0", TypeError, "TensorProto.int_val takes an int index"),
        ("TensorProto", "mutable_variant_val", 0, IndexError, "TensorProto.variant_val"),
        ("TensorProto", "CopyFrom", b"", TypeError, "takes a message, not bytes"),
    ],
)
def test_a_refused_value_names_its_field_and_changes_nothing(cls, call, value, error, words):
    start = {
        "NodeDef": {"name": "n", "input": ["x"]},
        "AttrValue": {"placeholder": "p"},
        "TensorProto": {"int_val": [1], "version_number": 2},
    }[cls]
    message = getattr(tfn, cls)(**start)
    with pytest.raises(error, match=words):
        getattr(message, call)(value)
    assert message.SerializeAsString() == pb2(cls)(**start).SerializeToString()


@pytest.mark.parametrize(
    ("field", "given", "stored"),
    [
        ("i", np.int8(-3), -3),
        ("f", np.float16(0.5), 0.5),
        ("f", 2**70, 2.0**70),
        ("f", 1e300, np.inf),
        ("b", np.True_, True),
        ("s", bytearray(b"\0a"), b"\0a"),
        ("s", memoryview(b"abc")[::2], b"ac"),
        ("s", b"x" * 5000, b"x" * 5000),
        ("placeholder", "é".encode(), "é"),
        ("placeholder", "é\0" * 400, "é\0" * 400),
        ("type", "DT_HALF", 19),
    ],
    ids=lambda value: repr(value)[:20].partition(" at 0x")[0],
)
def test_values_convert(field, given, stored):
    assert getattr(tfn.AttrValue(**{field: given}), field)() == stored


def test_enums_are_int_enums_and_unknown_numbers_are_ints():
    tensor = tfn.TensorProto(dtype=1)
    assert tensor.dtype() is tfn.DT_FLOAT is tfn.DataType.DT_FLOAT
    tensor.set_dtype(99)
    assert (type(tensor.dtype()), tensor.dtype()) == (int, 99)
    types = tfn.AttrValue.ListValue(type=[1, 99])
    assert [type(item) for item in types.type()] == [tfn.DataType, int]
    assert types.type(0) is types.type()[0] is tfn.DT_FLOAT
    assert tfn.ApiDef.HIDDEN is tfn.ApiDef.Visibility.HIDDEN is tfn.ApiDef_Visibility.HIDDEN


def test_oneof_case_and_clear():
    value = tfn.AttrValue(i=0)
    assert value.value_case() is tfn.AttrValue.kI is tfn.AttrValue.ValueCase.kI
    value.clear_s()
    assert value.has_i()
    value.clear_value()
    assert value.value_case() is tfn.AttrValue.VALUE_NOT_SET


@pytest.mark.upb
def test_a_proto2_string_that_is_not_utf8_comes_back_as_bytes():
    wire = b"\x0a\x01\xff"
    assert tfn.GraphDebugInfo.FromString(wire).files(0) == b"\xff"
    assert pb2("GraphDebugInfo").FromString(wire).files[0] == b"\xff"


@pytest.mark.parametrize(
    ("name", "advice"), [("name", "set_name"), ("input", "mutable_input"), ("attr", "mutable_attr")]
)
def test_assigning_to_an_accessor_says_what_to_call(name, advice):
    with pytest.raises(AttributeError, match=advice):
        setattr(tfn.NodeDef(), name, "x")


def test_an_accessor_on_the_wrong_object_raises():
    for wrong in (tfn.GraphDef(), tfn.Arena(), "text"):
        with pytest.raises(TypeError):
            tfn.NodeDef.name(wrong)
