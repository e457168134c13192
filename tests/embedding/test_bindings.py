"""Messages as the arguments and results of pybind11's and nanobind's functions."""

import importlib.util
import sysconfig
from pathlib import Path

import pytest

import tfnative as tfn
from support import needs_module, oracle, run_python
from support.cpp import LIBRARY_FILE, compile_cpp, needs_compiler
from tfnative._core import _ERRORS
from tfnative.testing import assert_same_object

pytestmark = [needs_compiler, pytest.mark.usefixtures("no_native_leaks")]
MUTABLE = ["by_value", "by_reference", "by_pointer"]
CONST = ["const_reference", "const_pointer", "const_class", "name_or_none"]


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
    path = compile_cpp(source, tmp_path_factory.mktemp(name) / f"{name}.so", *flags)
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
            bound.by_value(tfnative.NodeDef())
        except tfnative.StalePointerError as error:
            print(error)
    """
    assert "another copy of libtfnative.so" in run_python(code)
