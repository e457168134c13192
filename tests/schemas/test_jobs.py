"""A loaded type in each job that a built-in one does."""

import ctypes
import pickle
import subprocess
import sys

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, ROOT, lies_within, needs_module, run_python
from support.command import run
from support.cpp import compile_cpp, needs_compiler
from support.schemas import PIPELINE, both, load_text
from tfnative import interop, java, records, testing

IMAGE = np.arange(30_000, dtype=np.float32).reshape(100, 300)
JPEG = bytes(range(256)) * 400


@pytest.fixture(scope="module")
def Frame():
    return load_text(PIPELINE).message_class("pipeline.Frame")


@pytest.fixture
def frame(Frame):
    crops = {"left": {"boxes": [{"label": "cat", "corners": [1, 2]}], "depth_map": JPEG}}
    return Frame(image=IMAGE, name="a", jpeg=JPEG, crops=crops, camera="REAR", taken={"seconds": 5})


@pytest.fixture
def proto(tmp_path):
    (tmp_path / "own.proto").write_text(PIPELINE)
    return tmp_path / "own.proto"


def test_tensors_and_bytes_are_not_copied(Frame, frame):
    data = tfn.serialize(frame, align=64)
    with testing.assert_no_copy():
        parsed = Frame(Frame.FromString(data))
        built = java.builder_of(parsed).build()
        views = [tfn.as_numpy(built.getImage()), tfn.view(built, "jpeg")]
        views.append(tfn.view(parsed.crops()["left"], "depth_map"))
    parsed.Clear()
    assert all(lies_within(view, data) for view in views)
    assert (views[0] == IMAGE).all() and views[1] == views[2] == JPEG


def test_a_copy_does_not_share_what_may_be_written(Frame, frame):
    data = bytearray(tfn.serialize(frame))
    copy = Frame(tfn.parse(data, Frame, alias=True))
    data[:] = bytes(len(data))
    assert copy == frame


def test_a_held_map_value_sees_no_second_form_of_its_map(Frame, frame):
    for parsed in Frame.FromString(tfn.serialize(frame)), tfn.from_text(tfn.to_text(frame), Frame):
        crop = parsed.mutable_crops()["left"]
        assert "cat" in str(parsed)
        crop.set_name("changed")
        assert "changed" in str(parsed) and b"changed" in tfn.serialize(parsed)


@pytest.mark.parametrize("name", ["frame.pb", "frame.pbtxt", "frame.json.gz"])
def test_files(Frame, frame, tmp_path, name):
    frame.mutable_extra().PackFrom(Frame.Box(label="packed"))
    tfn.save(frame, tmp_path / name)
    assert tfn.load(tmp_path / name, Frame, mmap=name.endswith(".pb")) == frame


def test_an_any_means_its_own_schema_s_type():
    text = 'syntax = "proto3"; import "google/protobuf/any.proto"; message Packs {'
    for kind, value in ("int32", 1), ("string", "a"):
        cls = load_text(f"{text} google.protobuf.Any any = 1; {kind} v = 2; }}").message_class(
            "Packs"
        )
        (message := cls()).mutable_any().PackFrom(cls(v=value))
        assert tfn.to_dict(message) == {"any": {"@type": "type.googleapis.com/Packs", "v": value}}
        assert (
            tfn.from_text(f"any {{ [type.googleapis.com/Packs] {{ v: {value!r} }} }}", cls)
            == message
        )


def test_records_and_columns(Frame, frame, tmp_path):
    with records.Writer(tmp_path / "frames") as writer:
        writer.write(frame)
    assert list(records.read(tmp_path / "frames", Frame)) == [frame]
    assert tfn.column(tfn.serialize(frame), "crops.boxes.label", Frame) == ["cat"]
    assert tfn.column(frame, "crops[left].boxes.corners").tolist() == [1, 2]


def test_the_test_kit(Frame, frame):
    with pytest.raises(AssertionError, match="name"):
        testing.assert_equal(frame, Frame(frame, name="b"))


@needs_compiler
def test_cpp_changes_one_through_its_handle(frame, tmp_path):
    (tmp_path / "stage.cc").write_text("""
        #include <tfnative/tfnative.hpp>
        extern "C" bool stage(tfn_handle handle) {
          auto frame = tfnative::Message::Share(handle);
          frame.Set("name", "from C++");
          return std::string(tfn_type_name(tfn_type_of(handle))) == "pipeline.Frame";
        }""")
    stage = ctypes.CDLL(
        compile_cpp(tmp_path / "stage.cc", tmp_path / "stage.so", "-shared", "-fPIC")
    ).stage
    stage.argtypes, stage.restype = [ctypes.c_int64], ctypes.c_bool
    assert stage(interop.handle(frame)) and frame.name() == "from C++"
    assert interop.from_handle(interop.handle(frame)).equals(frame)


def test_a_bare_address_comes_back_as_its_type(Frame):
    address = interop.disown(Frame(name="given away"))
    with pytest.raises(TypeError, match="is a Frame"):
        interop.adopt(address, Frame.Box)
    assert interop.adopt(address, Frame).name() == "given away"


def things(Frame, frame):
    built = java.builder_of(frame).build()
    return [
        *(frame, built, frame.taken(), Frame, Frame.Box, type(built), type(built).Builder),
        *(frame.camera(), built.getCamera(), Frame.kDistance, Frame.descriptor().field(0)),
        *(built.getDescriptor(), load_text(PIPELINE)),
    ]


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_pickle_carries_its_schema_to_another_process(Frame, frame, tmp_path, protocol):
    (tmp_path / "in").write_bytes(pickle.dumps(things(Frame, frame), protocol))
    code = """
        import pathlib, pickle, sys
        folder = pathlib.Path(sys.argv[1])
        things = pickle.loads((folder / "in").read_bytes())
        print(things[0].crops()["left"].boxes(0).label(), type(things[0]) is things[3])
        (folder / "out").write_bytes(pickle.dumps(things))
    """
    assert run_python(code, tmp_path) == "cat True\n"
    assert pickle.loads((tmp_path / "out").read_bytes()) == things(Frame, frame)


def test_a_stored_pickle_opens(Frame):
    stored = pickle.loads((DATA / "loaded_frame.pickle").read_bytes())
    assert stored == [Frame(name="stored"), Frame.Box, Frame(camera=1).camera(), Frame.descriptor()]


@needs_module("cloudpickle")
def test_cloudpickle_does_not_copy_a_class(Frame, frame):
    import cloudpickle

    assert pickle.loads(cloudpickle.dumps(things(Frame, frame))) == things(Frame, frame)


def test_the_command_line(frame, proto, tmp_path):
    tfn.save(frame, tmp_path / "a.pb")
    shown = run("show", tmp_path / "a.pb", "--schema", proto)
    assert shown.rows[0].startswith("pipeline.Frame, ") and "camera REAR" in shown.rows
    options = "--schema", proto, "--type", "Frame"
    assert run("convert", tmp_path / "a.pb", tmp_path / "a.json", *options).status == 0
    assert run("diff", tmp_path / "a.pb", tmp_path / "a.json", *options).status == 0
    assert run("extract", tmp_path / "a.pb", tmp_path / "a.npz", *options).status == 0
    assert (np.load(tmp_path / "a.npz")["image"] == IMAGE).all()
    mistyped = run("show", tmp_path / "a.pb", "--schema", proto, "-t", "pipeline.Fram")
    assert mistyped.status == 2 and "did you mean pipeline.Frame?" in mistyped.err
    proto.write_text(PIPELINE + "message Other {}")
    assert "give pipeline.Frame, pipeline.Other" in run("show", "-", "--schema", proto).err
    proto.write_text("message {")
    broken = run("show", "-", "--schema", proto)
    assert broken.status == 1 and "own.proto:1:9: " in broken.err


@pytest.mark.no_asan("a sanitizer build writes no stubs")
def test_stubs_are_checked_and_run(proto, tmp_path):
    assert run("stubs", proto, tmp_path / "frames.py").status == 0
    (tmp_path / "use.py").write_text(
        "import frames, tfnative as tfn\n"
        "frame = frames.Frame(camera=frames.REAR, taken=frames.Timestamp(seconds=3))\n"
        "tensor: tfn.TensorProto = frame.image()\n"
        "frame.add_boxes().set_label('a')\n"
        "seconds: str = frame.taken().seconds()\n"
        "print(seconds, frame.camera().name)\n"
    )
    assert (
        run_python("import sys; sys.path.append(sys.argv[1]); import use", tmp_path) == "3 REAR\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent"]
    mypy += [f"--cache-dir={tmp_path}/cache", tmp_path / "use.py", tmp_path / "frames.pyi"]
    report = subprocess.run(mypy, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    assert "use.py:5: error: Incompatible types" in report and "Found 1 error" in report


def test_upb_reads_what_a_native_array_holds(Frame):
    frames = Frame(3)
    frames.getPointer(2).mutable_crops()["a"] = Frame(jpeg=JPEG)
    Theirs = both(PIPELINE, "pipeline.Frame")[1]
    assert Theirs.FromString(tfn.serialize(frames.getPointer(2))).crops["a"].jpeg == JPEG


@needs_module("onnx")
def test_an_onnx_model_opens_with_its_weights_mapped(tmp_path):
    import onnx

    weights = onnx.numpy_helper.from_array(IMAGE, "weights")
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Abs", ["x"], ["y"])], "g", [], [], [weights]
    )
    onnx.save(onnx.helper.make_model(graph), tmp_path / "m.onnx")
    Model = tfn.schemas.load(onnx.onnx_ml_pb2).message_class("onnx.ModelProto")
    with testing.assert_no_copy():
        model = tfn.load(tmp_path / "m.onnx", Model, mmap=True)
        tensor = model.graph().initializer(0)
        array = np.frombuffer(tfn.view(tensor, "raw_data"), np.float32).reshape(list(tensor.dims()))
    assert (array == IMAGE).all()
    tfn.save(model, tmp_path / "aligned.onnx", align=64)
    assert onnx.load(tmp_path / "aligned.onnx") == onnx.load(tmp_path / "m.onnx")
    page = (ROOT / "docs/schemas.md").read_text()
    (tmp_path / "m.onnx").rename(tmp_path / "model.onnx")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        exec(page.partition("```py\n")[2].partition("```")[0], names := {})
    assert (names.pop("array") == IMAGE).all()
    names.clear()


def test_every_accessor_is_alike_however_many_there_are(tmp_path):
    code = """
        import sys, tfnative as tfn
        from tfnative._schema.info import type_names

        for name in type_names():
            tfn.java.class_of(tfn.message_class(name))
        fields = "".join(f"int32 f{n} = {n};" for n in range(1, 1500))
        open(path := sys.argv[1], "w").write(
            f"syntax = 'proto3'; message A {{ {fields} }} message B {{ {fields} }}"
        )
        A, B = map(tfn.schemas.load(path).message_class, "AB")
        B.set_f1499(b := B(), 9)
        for call in B.set_f1499, tfn.java.class_of(B).Builder.setF1499:
            for other in (a := A()), tfn.java.builder_of(a):
                try:
                    call(other, 9)
                except TypeError:
                    print(a.ByteSizeLong(), end=" ")
        print(b.f1499(), type(B.set_f1499) is type(tfn.NodeDef.name))
    """
    assert run_python(code, tmp_path / "wide.proto") == "0 0 0 0 9 True\n"


def test_a_getter_that_was_not_called_is_no_value(frame):
    with pytest.raises(TypeError, match=r"write frame\.boxes\(\)"):
        bool(frame.boxes)


def test_strings_that_are_not_text_can_be_sorted():
    cls = load_text("syntax = 'proto2'; message M { repeated string s = 1; }").message_class("M")
    message = cls.FromString(b"\n\x02\xff\xff\n\x01a")
    message.mutable_s().sort(key=len)
    assert message.s() == ["a", b"\xff\xff"]
