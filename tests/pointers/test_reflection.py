import pytest

import tfnative as tfn
from support import DATA, oracle

pytestmark = pytest.mark.pointer_api

ACCESSORS = dict(
    enumerate(
        [
            "Int32",
            "Int64",
            "UInt32",
            "UInt64",
            "Double",
            "Float",
            "Bool",
            "EnumValue",
            "String",
            "Message",
        ],
        1,
    )
)


def listed(descriptor, kind):
    return [getattr(descriptor, kind)(i) for i in range(getattr(descriptor, f"{kind}_count")())]


def name_of(descriptor):
    name = descriptor and descriptor.full_name
    return name() if callable(name) else name


def check_enum(ours, theirs):
    assert (ours.full_name(), ours.file().name()) == (theirs.full_name, theirs.file.name)
    values = listed(ours, "value")
    assert [(v.name(), v.number()) for v in values] == [(v.name, v.number) for v in theirs.values]
    assert ours.FindValueByName(values[-1].name()) is values[-1] and values[-1].type() is ours


def check_type(ours, theirs):
    assert name_of(ours.containing_type()) == name_of(theirs.containing_type)
    assert (ours.full_name(), ours.file().name()) == (theirs.full_name, theirs.file.name)
    for field, expected in zip(listed(ours, "field"), theirs.fields, strict=True):
        assert (
            ours.FindFieldByName(expected.name) is ours.FindFieldByNumber(expected.number) is field
        )
        for name in (
            *("full_name", "json_name", "index", "type", "cpp_type"),
            *("is_repeated", "is_packed", "has_presence"),
        ):
            assert getattr(field, name)() == getattr(expected, name), (field, name)
        for name in "message_type", "enum_type", "containing_oneof", "containing_type":
            assert name_of(getattr(field, name)()) == name_of(getattr(expected, name))
        entry = expected.message_type
        assert field.is_map() == bool(entry and entry.GetOptions().map_entry)
        if expected.enum_type:
            check_enum(field.enum_type(), expected.enum_type)
    for oneof, expected in zip(listed(ours, "oneof_decl"), theirs.oneofs, strict=True):
        assert list(map(name_of, listed(oneof, "field"))) == list(map(name_of, expected.fields))
    for pair in zip(listed(ours, "enum_type"), theirs.enum_types, strict=True):
        check_enum(*pair)
    for pair in zip(listed(ours, "nested_type"), theirs.nested_types, strict=True):
        check_type(*pair)


def test_descriptors_agree_with_googles():
    for name in oracle.message_names():
        check_type(tfn.message_class(name).GetDescriptor(), oracle.pb2(name).DESCRIPTOR)


def test_descriptors_are_made_once_and_bounds_checked():
    graph = tfn.GraphDef.GetDescriptor()
    assert graph.FindFieldByName("node").message_type() is tfn.NodeDef().GetDescriptor()
    assert graph.FindFieldByName("none") is None
    for index in -1, graph.field_count():
        with pytest.raises(IndexError):
            graph.field(index)


def test_every_scalar_field_is_set_got_and_cleared():
    samples = {"bytes": b"\xff", "string": "é", "bool": True, "float": 1.5, "double": 0.1}
    for name in oracle.message_names():
        cls = tfn.message_class(name)
        reflection, theirs = cls.GetReflection(), oracle.pb2(name)
        for field in listed(cls.GetDescriptor(), "field"):
            if field.message_type():
                continue
            kind, message = ACCESSORS[field.cpp_type()], cls()
            value = samples.get(field.type_name(), 7)
            if field.is_repeated():
                getattr(reflection, f"Add{kind}")(message, field, type(value)())
                getattr(reflection, f"SetRepeated{kind}")(message, field, 0, value)
                assert getattr(reflection, f"GetRepeated{kind}")(message, field, 0) == value
            else:
                getattr(reflection, f"Set{kind}")(message, field, value)
                assert getattr(reflection, f"Get{kind}")(message, field) == value
            expected = theirs(**{field.name(): [value] if field.is_repeated() else value})
            assert message.SerializeAsString() == expected.SerializeToString()
            assert reflection.ListFields(message) == [field]
            reflection.ClearField(message, field)
            assert message.ByteSizeLong() == 0


def copy_by_reflection(source, target):
    reflection = source.GetReflection()
    for field in reflection.ListFields(source):
        kind = ACCESSORS[field.cpp_type()]
        if field.is_map() or (field.is_repeated() and kind != "Message"):
            values = reflection.GetMutableRepeatedFieldRef(target, field)
            add = values.update if field.is_map() else values.extend
            add(reflection.GetRepeatedFieldRef(source, field))
        elif field.is_repeated():
            for index in range(reflection.FieldSize(source, field)):
                element = reflection.GetRepeatedMessage(source, field, index)
                copy_by_reflection(element, reflection.AddMessage(target, field))
        elif kind == "Message":
            child = reflection.GetMessage(source, field)
            copy_by_reflection(child, reflection.MutableMessage(target, field))
        else:
            value = getattr(reflection, f"Get{kind}")(source, field)
            getattr(reflection, f"Set{kind}")(target, field, value)


def test_reflection_alone_copies_a_graph():
    data, theirs = (DATA / "cond_graph.pb").read_bytes(), oracle.pb2("GraphDef")
    copy_by_reflection(tfn.parse(data, tfn.GraphDef), copy := tfn.GraphDef())
    assert theirs.FromString(copy.SerializeAsString()) == theirs.FromString(data)


def test_oneofs_enums_and_ownership():
    value, reflection = tfn.AttrValue(), tfn.AttrValue.GetReflection()
    oneof = value.GetDescriptor().FindOneofByName("value")
    dtype, tensor = map(value.GetDescriptor().FindFieldByName, ("type", "tensor"))
    assert not reflection.HasOneof(value, oneof)
    reflection.SetEnum(value, dtype, dtype.enum_type().FindValueByName("DT_HALF"))
    assert value.type() == tfn.DT_HALF and reflection.GetEnum(value, dtype).name() == "DT_HALF"
    reflection.SetAllocatedMessage(value, child := tfn.TensorProto(), tensor)
    assert reflection.GetOneofFieldDescriptor(value, oneof) is tensor
    assert reflection.ReleaseMessage(value, tensor).equals(child)
    child = reflection.MutableMessage(value, tensor)
    reflection.ClearOneof(value, oneof)
    assert child.isNull() and value.ByteSizeLong() == 0


def test_repeated_fields_are_reordered_and_shortened():
    node, reflection = tfn.NodeDef(input=["a", "b", "c"]), tfn.NodeDef.GetReflection()
    field = node.GetDescriptor().FindFieldByName("input")
    reflection.SwapElements(node, field, 0, 2)
    reflection.RemoveLast(node, field)
    assert node.input() == ["c", "b"]
    with pytest.raises(IndexError):
        reflection.GetRepeatedString(node, field, 2)


def test_what_aborts_in_cpp_raises():
    node, reflection = tfn.NodeDef(), tfn.NodeDef.GetReflection()
    name, inputs, attr = map(node.GetDescriptor().FindFieldByName, ("name", "input", "attr"))
    for call in (
        lambda: reflection.GetInt32(node, name),
        lambda: reflection.GetString(node, inputs),
        lambda: reflection.GetRepeatedString(node, inputs),
        lambda: reflection.FieldSize(node, name),
        lambda: reflection.AddMessage(node, attr),
        lambda: reflection.SetString(node, name, 1),
        lambda: reflection.SetEnum(node, name, 1),
        lambda: reflection.GetString(node, None),
        lambda: reflection.GetString(tfn.OpDef(), name),
        lambda: reflection.GetString(node, tfn.OpDef.GetDescriptor().field(0)),
        lambda: reflection.HasOneof(node, tfn.AttrValue.GetDescriptor().oneof_decl(0)),
    ):
        with pytest.raises(TypeError):
            call()
    with pytest.raises(tfn.ReadOnlyError):
        reflection.SetString(node.default_instance(), name, "x")
