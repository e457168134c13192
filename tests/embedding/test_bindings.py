"""Messages as the arguments and results of pybind11's and nanobind's functions."""

import importlib.util
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import tfnative as tfn
from support import needs_module, oracle, run_python
from support.cpp import LIBRARY_FILE, compile_cpp, needs_compiler
from tfnative._cli import main
from tfnative._core import _ERRORS
from tfnative.testing import assert_same_object, assert_shares_memory

pytestmark = [needs_compiler, pytest.mark.usefixtures("no_native_leaks")]
MUTABLE = ["by_ptr", "by_reference", "by_pointer"]
CONST = ["const_reference", "const_pointer", "const_class", "name_or_none"]
FRAME = """
syntax = "proto3";
package cam;
enum Side { LEFT = 0; RIGHT = 1; }
message Frame { string name = 1; Side side = 2; }
"""


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=needs_module(name)) for name in ("pybind11", "nanobind")],
)
def bound(request, tmp_path_factory):
    binding, name = importlib.import_module(request.param), f"with_{request.param}"
    flags = ["-shared", "-fPIC", "-fvisibility=hidden", "-Wall", "-Wextra", "-Werror"]
    flags += ["-isystem", sysconfig.get_path("include")]
    if request.param == "pybind11":
        flags += ["-isystem", binding.get_include()]
    else:
        root = Path(binding.include_dir()).parent
        flags += ["-isystem", root / "include", "-isystem", root / "ext/robin_map/include"]
        flags += ["-DNANOBIND", "-fno-strict-aliasing", "-Wno-error", root / "src/nb_combined.cpp"]
    source = Path(__file__).parent / "typed" / "bindings.cc"
    folder = tmp_path_factory.mktemp(name)
    (folder / "frame.proto").write_text(FRAME)
    assert main(["headers", str(folder / "frame.proto"), str(folder)]) == 0
    path = compile_cpp(source, folder / f"{name}.so", f"-I{folder}", *flags)
    spec = importlib.util.spec_from_file_location(name, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.mark.parametrize("name", MUTABLE)
def test_a_mutable_parameter_is_the_caller_s_message(bound, name):
    function, graph = getattr(bound, name), tfn.GraphDef(node=[{}])
    with pytest.raises(tfn.ReadOnlyError, match="given a const one"):
        function(graph.node(0))
    with pytest.raises(TypeError, match=r"_pb2 message would be copied.*from_pb2"):
        function(oracle.pb2("NodeDef")())
    function(node := graph.mutable_node(0))
    assert graph.node(0).op() == "changed"
    graph.Clear()
    with pytest.raises(tfn.StalePointerError, match=r"Clear\(\) ended it"):
        function(node)
    for wrong in graph, None, b"", tfn.Arena(), tfn.NodeDef, oracle.pb2("GraphDef")():
        with pytest.raises(TypeError, match=r"incompatible(.|\n)*tfnative\.NodeDef"):
            function(wrong)


@pytest.mark.parametrize("name", CONST)
def test_a_const_parameter_takes_every_kind_of_message(bound, name):
    graph = tfn.GraphDef(node=[{"name": "a"}])
    built = tfn.java.NodeDef.newBuilder().setName("a").build()
    for node in graph.mutable_node(0), graph.node(0), built, oracle.pb2("NodeDef")(name="a"):
        assert getattr(bound, name)(node) == "a"


def test_results_are_shared_and_keep_their_constness(bound):
    graph = tfn.GraphDef()
    bound.add(graph).set_name("added")
    assert_same_object(node := bound.node(graph, 0), graph.node(0))
    assert type(node) is tfn.NodeDef and node.name() == "added"
    with pytest.raises(tfn.ReadOnlyError):
        node.Clear()
    with pytest.raises(IndexError, match="index 1 is out of range"):
        bound.node(graph, 1)
    assert bound.release(graph) is None and bound.name_or_none(None) == "none"
    assert tfn.ownership(bound.parse("name: 'a'")) == "owned"
    assert_same_object(bound.same([graph.mutable_node(0)])[0], node)
    with pytest.raises(TypeError):
        bound.same([node])


def test_a_value_is_a_copy_and_a_plain_pointer_is_neither_lost_nor_stolen(bound):
    graph = tfn.GraphDef(node=[{"name": "a"}], versions={"producer": 3})
    assert bound.by_value(graph.node(0)) == tfn.NodeDef(name="a", op="changed")
    assert graph.node(0).op() == ""
    assert_same_object(bound.echo(graph), graph)
    assert bound.release(graph).producer() == 3 and not graph.has_versions()
    assert tfn.ownership(bound.made()) == "owned"
    assert bound.content(tfn.TensorProto(tensor_content=b"\xff\0")) == b"\xff\0"


def test_enums_cross_as_their_members(bound):
    assert bound.dtype_of(tfn.TensorProto(dtype=tfn.DT_HALF)) is tfn.DT_HALF
    assert bound.dtype_of(tfn.TensorProto(dtype=777)) == 777
    assert [bound.number_of(one) for one in (tfn.DT_HALF, 19, np.int8(19))] == [19] * 3
    assert "tfnative.DataType" in bound.number_of.__doc__
    for wrong in tfn.ApiDef.SKIP, True, 1.0, "DT_HALF", None:
        with pytest.raises(TypeError, match="incompatible"):
            bound.number_of(wrong)
    with pytest.raises(OverflowError, match="DataType"):
        bound.number_of(2**31)


def test_a_span_is_an_array_that_shares_its_elements(bound):
    tensor = tfn.TensorProto()
    zeros = bound.zeros(tensor)
    zeros[1, 2] = 5
    with pytest.raises(BufferError):
        tensor.Clear()
    assert bound.doubled(tensor).tolist() == [[0, 0, 0], [0, 0, 10]] == zeros.tolist()
    read = bound.span_of(tensor)
    assert_shares_memory(read, zeros)
    del zeros, tensor
    assert read[1, 2] == 10 and read.dtype == np.float32
    with pytest.raises(ValueError, match="WRITEABLE"):
        read.flags.writeable = True

    values = np.arange(1, 7, dtype=np.float32)
    assert_shares_memory(bound.doubled(values), values)
    assert bound.first(values[::-1]) == 12 and bound.first(np.array([7])) == -7
    assert bound.doubled(np.empty((0, 2), np.float32)).shape == (0, 2)
    for unwritable in values[::2], read:
        with pytest.raises(ValueError, match="writes to its array"):
            bound.doubled(unwritable)
    for wrong in np.ones(2), values.astype(">f4"), [1.0], tfn.NodeDef(), tfn.TensorProto():
        with pytest.raises(TypeError, match="incompatible"):
            bound.first(wrong)


def test_loaded_types_cross_typed_and_untyped(bound, tmp_path):
    schema = tfn.schemas.load(Path(bound.__file__).with_name("frame.proto"))
    frame, side = schema.message_class("cam.Frame")(), schema.enum_class("cam.Side")
    assert bound.flipped(frame, side.RIGHT) is side.LEFT and frame.side() is side.RIGHT
    assert_same_object(bound.renamed(frame), frame)
    assert frame.name() == "new" and bound.frame() == type(frame)(name="made")
    with pytest.raises(tfn.ReadOnlyError):
        bound.renamed(tfn.NodeDef.default_instance())
    (tmp_path / "frame.proto").write_text(FRAME.replace("name = 1", "name = 3"))
    with pytest.raises(TypeError, match="incompatible"):
        bound.flipped(tfn.schemas.load(tmp_path / "frame.proto").message_class("cam.Frame")(), 1)


def test_signatures_and_overloads_have_the_real_types(bound):
    assert "tfnative.GraphDef" in bound.add.__doc__ and "-> tfnative.NodeDef" in bound.add.__doc__
    assert "tfnative.ApiDef.Arg" in bound.kind.__doc__
    given = tfn.GraphDef(), tfn.ApiDef.Arg(), oracle.pb2("ApiDef").Arg()
    assert list(map(bound.kind, given)) == ["graph", "argument", "argument"]


def test_each_status_raises_what_it_does_in_python(bound):
    for status, expected in _ERRORS.items():
        with pytest.raises(Exception, match="why") as caught:
            bound.fail(status)
        assert caught.type in expected.__mro__[:2] and caught.type is not Exception


def test_the_first_call_may_fail_before_any_message_has_crossed(bound):
    code = f"""
        import sys
        sys.path.insert(0, {str(Path(bound.__file__).parent)!r})
        import {bound.__name__} as bound
        try:
            bound.parse("nonsense")
        except Exception as error:
            print(type(error).__module__, type(error).__name__)
    """
    assert run_python(code) == "tfnative DecodeError\n"


@pytest.mark.linux
def test_a_module_that_bundles_the_library_refuses_our_messages(bound, tmp_path):
    old, new = b"libtfnative.so\0", b"libtfbundle.so\0"
    for source, name in (
        (LIBRARY_FILE, new[:-1].decode()),
        (bound.__file__, Path(bound.__file__).name),
    ):
        (tmp_path / name).write_bytes(Path(source).read_bytes().replace(old, new))
    code = f"""
        import ctypes, sys, tfnative
        sys.path.insert(0, {str(tmp_path)!r})
        ctypes.CDLL({str(tmp_path / "libtfbundle.so")!r})
        import {bound.__name__} as bound
        try:
            bound.by_ptr(tfnative.NodeDef())
        except tfnative.StalePointerError as error:
            print(error)
    """
    assert "another copy of libtfnative.so" in run_python(code)
