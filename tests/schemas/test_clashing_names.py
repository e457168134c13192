"""A name that could mean two things raises, and an error tells two types of one name apart."""

import copy
import io
import pickle
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import tfnative as tfn
from support import ROOT
from support.command import run
from support.schemas import both, load_text
from tfnative import interop, java, records, testing

PROTO3 = 'syntax = "proto3";\n'
JOB = (
    PROTO3
    + """message Job {
  repeated string batch = 1; int32 batch_size = 2; optional bytes mask = 3; bool has_mask = 4;
  int32 batch_count = 5; int64 position = 6; bool isNull = 7; int32 serialized_size = 8;
  int32 typing = 9; int32 builtins = 10; int32 enum = 11; repeated float numpy = 12;
  enum Kind { from_bytes = 0; } Kind kind = 13;
}"""
)


def load_class(body, name="M", before=""):
    return load_text(f"{PROTO3}{before} message {name} {{ {body} }}").message_class(name)


def spellings(message, name):
    """What each call that the error suggests gives, by the meaning that the error gives it."""
    with pytest.raises(AttributeError, match=f"{name} is ambiguous: write") as refusal:
        getattr(message, name)
    found = re.findall(r"(?:write|or) (\S+) for (.+?)(?=,|$)", str(refusal.value))
    names = {"tfn": tfn, "java": java, "message": message}
    return {
        meaning: eval(call if "(message)" in call else f"message.{call}", names)
        for call, meaning in found
    }


def test_the_error_gives_a_spelling_for_each_meaning():
    job = load_text(JOB).message_class("Job")(
        batch=["a"], batch_size=32, has_mask=True, batch_count=7, position=1200, isNull=True
    )
    length, inherited = "the length of the field batch", "the inherited member"
    assert spellings(job, "batch_size") == {length: 1, "the field batch_size": 32}
    assert spellings(job, "has_mask") == {
        "the presence of the field mask": False,
        "the field has_mask": True,
    }
    assert spellings(job, "position") == {"the field position": 1200, inherited: 0}
    assert spellings(job, "isNull") == {"the field isNull": True, inherited: False}
    built = java.builder_of(job).build()
    assert spellings(built, "getBatchCount") == {length: 1, "the field batch_count": 7}
    assert spellings(built, "getSerializedSize") == {
        "the field serialized_size": 0,
        inherited: tfn.serialized_size(job),
    }


def test_the_order_of_the_fields_does_not_decide_what_a_name_means():
    message = load_class("int32 a_size = 1; repeated int32 a = 2;")(a_size=4, a=[9])
    assert spellings(message, "a_size") == {"the field a_size": 4, "the length of the field a": 1}


def test_fields_that_differ_in_case_and_constants_that_clash():
    text = 'syntax = "proto2"; message M { optional int32 ab = 1; optional int32 Ab = 2; }'
    message = load_text(text).message_class("M")(ab=5, Ab=6)
    assert spellings(message, "ab") == {"the field ab": 5, "the field Ab": 6}
    assert spellings(message, "kAbFieldNumber") == {"the number of ab": 1, "the number of Ab": 2}


def test_two_cases_of_a_oneof_with_one_name():
    text = 'syntax = "proto2"; message M { oneof k { int32 foo_bar = 1; int32 fooBar = 2; } }'
    message = load_text(text).message_class("M")(fooBar=1)
    assert sorted(spellings(message, "kFooBar").values()) == [1, 2]
    assert not hasattr(message.KCase, "kFooBar") and message.k_case() == message.kFooBar_


def test_advice_gives_the_name_that_a_field_really_has():
    cls = load_class("int32 position = 1; string field = 2; int32 _lifetime = 3;")
    with pytest.raises(AttributeError, match=r"call set_position_\(value\)"):
        cls().position = 3
    assert tfn.MessageLite(cls(_lifetime=3))._lifetime_() == 3
    built = java.builder_of(cls(field="a"))
    assert built.getField(java_field(cls, "field")) == built.getField_() == "a"
    for call, name in (built.getField, "getField_"), (partial(built.setField, "b"), "setField_"):
        with pytest.raises(TypeError, match=f"for the field field, write {name}"):
            call()


def test_a_name_that_python_cannot_have_gets_a_trailing_underscore():
    cls = load_class("""
      enum Clear { None = 0; mro = 1; _x_ = 2; }
      message _type_id {}
      int32 from = 1; int32 __del__ = 5; int32 _info = 6; Clear e = 7;
      int32 self = 9; int32 cls = 10;
    """)
    message = cls(from_=1, __del__=5, _info=6, e="mro")
    assert (message.from_(), message.__del___(), message._info_()) == (1, 5, 6)
    assert [member.name for member in cls.Clear_] == ["None_", "mro_", "VALUE_x_"]
    assert message.e() is cls.mro_ and cls._type_id_().ByteSize() == 0
    assert (cls(self=1).self(), cls(cls=np.int8(2)).cls()) == (1, 2)


@pytest.fixture(scope="module")
def shadowing():
    """A type with a field for each public member of either API, and Google's class for it."""
    names = {name for name in dir(tfn.MessageLite) if not name.startswith("_")}
    members = [*dir(java.Message), *dir(java.Message.Builder)]
    names |= {name[3].lower() + name[4:] for name in members if name.startswith("get")}
    fields = "".join(f"optional int32 {name} = {at};" for at, name in enumerate(sorted(names), 10))
    text = f"""syntax = "proto2"; message Shadows {{
      required string label = 1; repeated Shadows more = 2; optional Shadows from = 3;
      map<string, Shadows> named = 4; {fields}
    }}"""
    cls = load_text(text).message_class("Shadows")
    return text, cls, cls(label="a", position=5, close=6, more=[{"label": "b"}])


def test_the_library_needs_no_member_that_a_field_may_hide(shadowing, tmp_path):
    text, cls, message = shadowing
    assert not any(hasattr(cls, name) for name in dir(tfn.MessageLite) if name[0] != "_")
    assert tfn.parse(tfn.serialize(message), cls) == message == copy.deepcopy(message)
    assert pickle.loads(pickle.dumps(message)) == tfn.from_json(tfn.to_json(message), cls)
    assert "position: 5" in str(message) and "position" in repr(message) + message._repr_html_()
    assert sys.getsizeof(message) > 0 and tfn.column(message, "more.label") == ["b"]
    assert tfn.diff(message, cls(message)) == [] and cls(tfn.Pointer(message)) == message
    testing.assert_same_object(message, interop.from_handle(interop.handle(message)))
    testing.assert_equal(message, cls(tfn.MessageLite(message)))
    with tfn.PointerScope() as scope, cls(message) as closed:
        scoped = cls(message)
        scope.detach(cls(2))
    assert tfn.Pointer.isNull(closed) and tfn.Pointer.isNull(scoped) and str(scoped) == repr(scoped)
    with records.Writer(tmp_path / "a.tfrecord") as writer:
        writer.write(message)
    assert list(records.read(tmp_path / "a.tfrecord", cls)) == [message]
    (proto := tmp_path / "own.proto").write_text(text)
    tfn.save(message, path := tmp_path / "a.pb")
    options = "--schema", proto, "--type", "Shadows"
    assert run("show", path, *options).status == run("diff", path, path, *options).status == 0


def test_hidden_members_work_through_their_class(shadowing):
    _, cls, message = shadowing
    Lite, data, other = tfn.MessageLite, tfn.serialize(message), cls(label="c")
    assert Lite.put(other, message) == message and Lite.ParseFromArray(other, data)
    stream = tfn.CodedInputStream(data)
    assert Lite.ParseFrom(other, Lite.kParse, stream) and other == message
    assert Lite.equals(other, other) and Lite.hashCode(other) and Lite.limit(other) == 1
    assert Lite.getPointer(tfn.Pointer(other), cls) == other and Lite.position(other) == 0
    counter, freed = Lite.deallocator(other), []
    Lite.withDeallocator(other, lambda pointer: freed.append(pointer.label()))
    counter.retain()
    assert counter.count() == 1 and counter.release() and freed == ["a"]


def test_nor_does_the_java_api(shadowing):
    _, cls, message = shadowing
    Built, data = java.class_of(cls), tfn.serialize(message)
    built = Built.parseFrom(data)
    assert built.toBuilder().build() == built == Built.PARSER.parsePartialFrom(data)
    descriptor = java.Message.getDescriptorForType(built)
    assert len(java.Message.getAllFields(built)) == 4
    assert built.getField(descriptor.findFieldByName("position")) == 5
    assert Built.newBuilder().newBuilderForField(descriptor.findFieldByName("named")).getKey() == ""
    built.writeDelimitedTo(file := io.BytesIO())
    assert Built.newBuilder().mergeDelimitedFrom(io.BytesIO(file.getvalue()))
    packed = java.google.protobuf.Any.pack(built)
    assert packed.is_(Built) and packed.unpack(Built) == built
    assert "position: 5" in java.TextFormat.printer().printToString(built)
    assert '"position": 5' in java.JsonFormat.printer().print(built)
    with pytest.raises(tfn.EncodeError, match="label"):
        Built.newBuilder().build()


def test_google_reads_what_each_spelling_wrote():
    Job, Theirs = both(JOB, "Job")
    (job := Job()).set_position_(3)
    job.set_batch_size_(4)
    job.add_batch("a")
    assert Theirs.FromString(tfn.serialize(job)) == Theirs(position=3, batch_size=4, batch=["a"])


@pytest.mark.no_asan("a sanitizer build writes no stubs")
def test_mypy_refuses_the_ambiguous_names(tmp_path, shadowing):
    (tmp_path / "job.proto").write_text(JOB)
    (tmp_path / "shadows.proto").write_text(shadowing[0])
    for name in "job", "shadows":
        assert run("stubs", tmp_path / f"{name}.proto", tmp_path / f"{name}.py").status == 0
    (tmp_path / "use.py").write_text(
        "import job, tfnative as tfn\n"
        "one = job.Job(position=1, numpy=tfn.FloatPointer(2))\n"
        "one.position()\n"
        "one.batch_size()\n"
        "total: int = one.position_() + one.batch_size_() + tfn.Pointer.position(one)\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent"]
    mypy += [f"--cache-dir={tmp_path}/cache", tmp_path / "use.py", *tmp_path.glob("*.pyi")]
    report = subprocess.run(mypy, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    assert re.findall(r"(\w+\.pyi?:\d+): error", report) == ["use.py:3", "use.py:4"], report


def twins(version):
    body = f"enum E {{ A = 0; }} E e = 1; oneof o {{ T t = 2; }} repeated T r = {version};"
    return load_text(f"{PROTO3} package p; message T {{ {body} }}").message_class("p.T")


def java_field(cls, name):
    return java.class_of(cls).getDescriptor().findFieldByName(name)


def builder(cls):
    return java.class_of(cls).newBuilder()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda A, B: A(B()),
        lambda A, B: A(tfn.Pointer(B())),
        lambda A, B: A(t=B()),
        lambda A, B: A().CopyFrom(B()),
        lambda A, B: A().Swap(B()),
        lambda A, B: A().set_allocated_t(B()),
        lambda A, B: A().mutable_r().append(B()),
        lambda A, B: A.e(B()),
        lambda A, B: tfn.diff(A(), B()),
        lambda A, B: testing.assert_equal(A(), B()),
        lambda A, B: interop.from_handle(interop.handle(held := B()), A) or held,
        lambda A, B: A.GetReflection().ListFields(B()),
        lambda A, B: A.GetReflection().HasField(A(), B.GetDescriptor().field(1)),
        lambda A, B: A.GetReflection().HasOneof(A(), B.GetDescriptor().oneof_decl(0)),
        lambda A, B: A.GetReflection().SetEnum(
            A(), A.GetDescriptor().field(0), B.GetDescriptor().enum_type(0).value(0)
        ),
        lambda A, B: java.class_of(A).newBuilder(builder(B).build()),
        lambda A, B: builder(A).mergeFrom(builder(B)),
        lambda A, B: builder(A).setT(builder(B)),
        lambda A, B: builder(A).setE(java.class_of(B).E.A),
        lambda A, B: builder(A).setE(B.A),
        lambda A, B: builder(A).getField(java_field(B, "e")),
        lambda A, B: builder(A).setField(java_field(A, "e"), java_field(B, "e").getDefaultValue()),
        lambda A, B: java.class_of(A).E.valueOf(java_field(B, "e").getDefaultValue()),
    ],
)
def test_an_error_tells_two_types_of_one_name_apart(mistake):
    with pytest.raises((TypeError, ValueError, AssertionError)) as refusal:
        mistake(twins(3), twins(4))
    schemas = re.findall(
        r"p\.T(?:\.E)? \(from own\.proto, in loaded schema (\d+)\)", str(refusal.value)
    )
    assert len(set(schemas)) == 2


def test_a_package_or_being_built_in_is_enough_to_tell_them_apart():
    own = load_text(f"{PROTO3} package onnx; message TensorProto {{}}")
    for make in tfn.TensorProto, tfn.TensorProto().CopyFrom:
        with pytest.raises(TypeError, match=r"tensorflow\.TensorProto.* onnx\.TensorProto"):
            make(own.message_class("onnx.TensorProto")())
    with pytest.raises(TypeError, match=r"tensorflow\.NodeDef.* NodeDef \(from own\.proto"):
        tfn.NodeDef(load_class("", "NodeDef")())
    with pytest.raises(TypeError, match="not Java's NodeDef"):
        tfn.NodeDef(java.NodeDef.getDefaultInstance())
