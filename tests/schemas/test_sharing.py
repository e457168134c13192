"""Schemas from several sources, the classes that schemas share, and when they are freed."""

import ctypes
import gc
import itertools
import pickle
import random
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import find
from hypothesis.strategies._internal.utils import clear_strategy_cache

import tfnative as tfn
from support import run_python
from support.command import run
from support.schemas import protoc
from tfnative import interop, java, schemas, testing
from tfnative._core import lib
from tfnative._core.install_dirs import build_settings
from tfnative._schema.info import FieldInfo

PROTO3 = 'syntax = "proto3";\n'
ANY = 'import "google/protobuf/any.proto";'
FILES = {
    "point": "message Point { double x = 1; enum Unit { METRE = 0; } }",
    "lane": 'import "point.proto"; message Lane { repeated Point points = 1; }',
    "track": 'import "point.proto"; message Track { map<int32, Point> at = 1; Point.Unit u = 2; }',
    "node": ANY + "message Node { google.protobuf.Any options = 1; }",
    "blur": "message Blur { int32 radius = 1; }",
}
_serials = itertools.count()


class Folder:
    """Files in a package that no other test has."""

    def __init__(self, path):
        self.path, self.package = path, f"shared{next(_serials)}"
        for name, text in FILES.items():
            self.write(name, text)

    def write(self, name, text):
        (path := self.path / f"{name}.proto").parent.mkdir(exist_ok=True)
        path.write_text(f"{PROTO3}package {self.package};{text}")
        return path

    def load(self, *names, **options):
        return schemas.load([self.path / f"{name}.proto" for name in names], **options)

    def cls(self, name, *files):
        return self.load(*files or [name.lower()]).message_class(f"{self.package}.{name}")

    def is_loaded(self, name):
        gc.collect()
        try:
            return bool(tfn.message_class(f"{self.package}.{name}"))
        except KeyError:
            return False


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def test_schemas_share_the_classes_of_an_import(folder):
    lane, track = folder.cls("Lane")(points=[{"x": 2.5}]), folder.cls("Track")()
    track.mutable_at()[1] = lane.points(0)
    Point = folder.cls("Point")
    assert type(track.at()[1]) is Point is folder.cls("Point", "lane", "track")
    assert track.u() is Point.METRE and tfn.serialize(track.at()[1]) == tfn.serialize(Point(x=2.5))
    assert type(java.builder_of(lane).getPoints(0)) is java.class_of(Point)


def test_a_changed_file_changes_only_the_classes_that_depend_on_it(folder):
    before = [folder.cls(name, "lane", "blur") for name in ("Point", "Lane", "Blur")]
    folder.write("point", "message Point { float x = 1; }")
    after = [folder.cls(name, "lane", "blur") for name in ("Point", "Lane", "Blur")]
    assert [old is new for old, new in zip(before, after, strict=True)] == [False, False, True]
    assert [len(tfn.serialize(cls(points=[{"x": 1}]))) for cls in (before[1], after[1])] == [11, 7]


def test_a_list_takes_every_kind_of_source_in_any_order(folder):
    for name in "lane", "track":
        protoc(folder.path, "--include_imports", f"-o{folder.path}/{name}.desc", f"{name}.proto")
    lane, track = folder.path / "lane.desc", (folder.path / "track.desc").read_bytes()
    schema = folder.load("lane", "track", "blur")
    for sources in itertools.permutations([lane, track, str(folder.path / "blur.proto")]):
        assert schemas.load(sources) is schema
    assert folder.load("point", "track", "lane", "blur", "lane") is schema
    assert schemas.load(folder.path.glob("[ltb]*.proto")) is schema


def test_a_listed_file_goes_by_the_name_that_imports_it(folder):
    folder.write("geo/area", 'import "geo/side.proto"; message Area { Side side = 1; }')
    folder.write("geo/side", "message Side {}")
    folder.write("top", 'import "geo/area.proto"; message Top { Area area = 1; }')
    assert folder.load("geo/side", "top", "geo/area") is folder.load("top")


def test_files_of_one_name_in_two_folders(folder):
    folder.write("a/config", "message A {}")
    folder.write("b/config", "message B {}")
    assert (
        repr(folder.load("a/config", "b/config"))
        == "<Schema of ['a/config.proto', 'b/config.proto']>"
    )
    folder.write("a/user", 'import "config.proto"; message UserOfA { A a = 1; }')
    folder.write("b/client", 'import "config.proto"; message Client {}')
    with pytest.raises(tfn.DecodeError, match=r"b/config\.proto: two different files .*a/config"):
        folder.load("a/user", "b/client")


def test_a_name_that_two_listed_files_define_is_refused(folder):
    folder.write("again", "message Blur {}")
    with pytest.raises(
        tfn.DecodeError, match=r'blur\.proto:2:\d+: .*already defined in file "again'
    ):
        folder.load("blur", "again")


def test_a_text(folder):
    text = f'{PROTO3}import "point.proto"; message Pin {{ {folder.package}.Point at = 1; }}'
    schema = schemas.loads(text, include=folder.path)
    assert type(schema.message_class("Pin")().at()) is folder.cls("Point")
    for same in text.encode(), "\ufeff" + text, text.encode("utf-16"):
        assert schemas.loads(same, include=[folder.path]) is schema
    assert pickle.loads(pickle.dumps(schema)) is schema
    with pytest.raises(tfn.DecodeError, match="<text>: cannot find the import 'point"):
        schemas.loads(text)
    with pytest.raises(tfn.DecodeError, match='<text>:2:13: "Missing" is not defined'):
        schemas.loads(PROTO3 + "message M { Missing m = 1; }")
    with pytest.raises(ValueError, match=r"use loads\(\)"):
        schemas.load(text)
    with pytest.raises(ValueError, match="empty list"):
        schemas.load([])
    with pytest.raises(TypeError, match="not PosixPath"):
        schemas.loads(folder.path / "point.proto")


def options_of(Node, package, fields):
    node = tfn.from_text(f"options {{ [type.googleapis.com/{package}.Blur] {{ {fields} }} }}", Node)
    return node.options().value()


def test_an_any_means_the_type_of_the_schema_that_its_class_came_from(folder):
    alone = folder.cls("Node")
    first = folder.cls("Node", "node", "blur")
    folder.write("blur", "message Blur { string radius = 2; }")
    second = folder.cls("Node", "node", "blur")
    gc.collect()
    assert alone is first is not second
    assert options_of(first, folder.package, "radius: 7") == b"\x08\x07"
    assert options_of(second, folder.package, 'radius: "7"') == b"\x12\x017"


def test_an_any_never_means_one_of_two_different_types_by_chance(folder):
    old = folder.cls("Blur")
    folder.write("blur", "message Blur { int32 radius = 1; } message More {}")
    (alone := tfn.google.protobuf.Any()).PackFrom(folder.cls("Blur")(radius=5))
    assert tfn.to_dict(alone)["radius"] == 5  # the two are alike
    folder.write("blur", "message Blur { sint32 radius = 1; }")
    (node := folder.cls("Node", "node", "blur")()).mutable_options().PackFrom(
        folder.cls("Blur")(radius=5)
    )
    assert tfn.to_dict(node.options())["radius"] == 5 and "radius: 5" in tfn.to_text(node.options())
    alone.CopyFrom(node.options())
    with pytest.raises(tfn.EncodeError, match="several loaded schemas define it differently"):
        tfn.to_json(alone)
    with pytest.raises(tfn.DecodeError, match="several loaded schemas define it differently"):
        tfn.from_text(tfn.to_text(node.options()), type(alone))
    assert "radius" not in tfn.to_text(alone) and tfn.message_class(old.GetTypeName()) is old


def test_a_schema_that_was_never_used_gives_way_to_its_next_version(folder):
    folder.load("blur")
    folder.write("blur", "message Blur { sint32 radius = 1; }")
    Blur = folder.cls("Blur")
    gc.collect()
    assert tfn.message_class(Blur.GetTypeName()) is Blur


def test_a_pickle_carries_the_types_that_an_any_may_hold(folder):
    Node, Blur = folder.cls("Node", "node", "blur"), folder.cls("Blur")
    (node := Node()).mutable_options().PackFrom(Blur(radius=7))
    code = """
        import gc, pickle, sys, tfnative as tfn
        node = pickle.loads(bytes.fromhex(sys.argv[1]))
        gc.collect()
        print(tfn.to_dict(node)["options"]["radius"])
    """
    assert run_python(code, pickle.dumps(node).hex()) == "7\n"


def test_a_repeated_schema_option(folder):
    url = f"type.googleapis.com/{folder.package}.Blur"
    (config := folder.path / "node.pbtxt").write_text(f"options {{ [{url}] {{ radius: 7 }} }}")
    for names in itertools.permutations(["node", "blur"]):
        options = [f"--schema={folder.path}/{name}.proto" for name in names]
        assert '"radius": 7' in run("convert", config, "--json", "--type=Node", *options).out
    module = folder.path / "both.py"
    assert run("stubs", folder.path / "node.proto", folder.path / "blur.proto", module).status == 0
    assert "\nBlur = " in module.read_text() and "\nNode = " in module.read_text()


def use_everything(Lane):
    lane = Lane(points=[{"x": 1}])
    built = java.builder_of(lane).build()
    uses = [repr, tfn.to_json, pickle.dumps, tfn.MessageLite, tfn.tensors, Lane._repr_html_]
    return [
        *(use(lane) for use in uses),
        tfn.column(lane, "points.x"),
        tfn.diff(lane, Lane()),
        lane.GetReflection().FieldSize(lane, Lane.descriptor().field(0)),
        pickle.loads(pickle.dumps((built, type(lane.points(0)).METRE, built.getDescriptor()))),
        built.getAllFields(),
    ]


def test_a_schema_that_nothing_refers_to_is_freed(folder):
    gc.collect()
    before, Lane = lib.tfn_private_loaded_bytes(), folder.cls("Lane")
    use_everything(Lane)
    references = [weakref.ref(cls) for cls in (Lane, java.class_of(Lane), folder.cls("Point").Unit)]
    assert folder.is_loaded("Lane") and lib.tfn_private_loaded_bytes() > before
    del Lane
    assert not folder.is_loaded("Lane") and not folder.is_loaded("Point")
    assert [reference() for reference in references] == [None] * 3
    assert lib.tfn_private_loaded_bytes() <= before
    folder.cls("Blur")
    assert [name for name in sys.modules if folder.package in name] == [
        folder.cls("Blur").__module__
    ]


def test_a_strategy_leaves_nothing_behind(folder):
    def parts():
        gc.collect()
        return [one for one in gc.get_objects() if type(one) is FieldInfo and one.name == "drawn"]

    folder.write("drawing", "message Drawing { int32 drawn = 1; }")
    assert find(testing.messages(folder.cls("Drawing")), lambda one: one.drawn()).drawn() == 1
    clear_strategy_cache()  # Hypothesis keeps its latest strategies
    assert parts() == [] and not folder.is_loaded("Drawing")


def test_an_import_stays_for_the_schemas_that_need_it(folder):
    Track = folder.cls("Track")
    folder.cls("Lane")
    assert not folder.is_loaded("Lane") and folder.is_loaded("Point")
    assert Track(at={1: {"x": 2}}).at()[1].x() == 2


HELD = {
    "a message": (lambda Top: Top(name="a"), lambda held: held.name() == "a"),
    "a descriptor": (lambda Top: Top.descriptor(), lambda held: held.field(0).name() == "tensor"),
    "an enum's value": (lambda Top: Top.A, lambda held: pickle.loads(pickle.dumps(held)) is held),
    "a built-in child": (
        lambda Top: Top(tensor={"dtype": 1}).mutable_tensor(),
        lambda held: held.dtype() == 1,
    ),
    "a child on an arena": (
        lambda Top: tfn.parse(b"\n\2\x08\1", Top, arena=tfn.Arena()).tensor(),
        lambda held: held.dtype() == 1,
    ),
    "an array's child": (lambda Top: Top(3).mutable_tensor(), lambda held: held.dtype() == 0),
    "a view": (lambda Top: tfn.view(Top(name="a"), "name"), lambda held: held == b"a"),
    "a Pointer": (
        lambda Top: tfn.Pointer(Top(name="a")),
        lambda held: tfn.MessageLite(held).name() == "a",
    ),
}
TOP = """import "tensorflow/core/framework/tensor.proto";
    message Top { tensorflow.TensorProto tensor = 1; string name = 2; enum Kind { A = 0; } }"""


@pytest.mark.parametrize("kind", HELD)
def test_whatever_is_held_keeps_its_schema(folder, kind):
    folder.write("top", TOP)
    take, works = HELD[kind]
    held = take(folder.cls("Top"))
    gc.collect()
    folder.cls("Lane")  # it would take the freed ids
    assert folder.is_loaded("Top") and works(held)
    del held
    gc.collect()
    folder.cls("Blur")
    assert not folder.is_loaded("Top")


def test_a_stale_pointer_still_names_the_call_that_ended_it(folder):
    folder.write("top", TOP)
    tensor = (top := folder.cls("Top")()).mutable_tensor()
    top.clear_tensor()
    del top
    gc.collect()
    folder.cls("Lane")
    with pytest.raises(tfn.StalePointerError, match=r"Top\.clear_tensor\(\) ended it"):
        tensor.dtype()


def test_a_finalizer_may_use_a_class_that_goes_with_it(folder):
    class Owner:
        def __del__(self):
            found.append(self.cls(radius=3).radius())

    found, owner = [], Owner()
    owner.cls, owner.cycle = folder.cls("Blur"), owner
    del owner
    gc.collect()
    assert found == [3]


def library():
    """The library as C sees it."""
    c = ctypes.CDLL(f"{build_settings()['lib-dir']}/libtfnative.so")
    c.tfn_type_name.restype, c.tfn_share.restype = ctypes.c_char_p, ctypes.c_int64
    return c


@pytest.mark.linux
def test_a_handle_keeps_its_schema(folder):
    handle = library().tfn_share(
        ctypes.c_int64(interop.handle(blur := folder.cls("Blur")(radius=3))), 0
    )
    del blur
    gc.collect()
    folder.cls("Lane")
    assert interop.take_handle(handle).radius() == 3


def test_a_message_that_is_disowned_keeps_its_schema(folder):
    address = interop.disown(folder.cls("Blur")(radius=3))
    gc.collect()
    folder.cls("Lane")
    assert interop.adopt(address, folder.cls("Blur")).radius() == 3


@pytest.mark.linux
def test_a_schema_whose_names_c_was_given_stays(folder):
    c = library()
    name, kept = f"{folder.package}.Lane".encode(), (folder.cls("Lane"), folder.cls("Blur"))
    type_id, freed_id = c.tfn_type_find(name), kept[1]._type_id
    del kept
    assert folder.is_loaded("Point") and not folder.is_loaded("Blur")
    assert (c.tfn_type_name(type_id), c.tfn_type_name(freed_id)) == (name, b"")


def test_a_schema_that_is_loaded_only_for_its_names_stays(folder):
    folder.load("blur")
    folder.load("lane")
    assert folder.is_loaded("Blur") and folder.is_loaded("Lane")


@pytest.mark.linux
@pytest.mark.no_asan("it holds freed memory back")
@pytest.mark.parametrize("use", ["", ".message_class('M0')()"])
def test_reloading_a_changed_schema_does_not_grow_memory(use):
    code = f"""
        import resource, tfnative as tfn
        types = "".join(f"message M{{n}} {{{{ optional int32 a = 1; }}}}" for n in range(1000))
        def peak_after(versions):
            for version in versions:
                tfn.schemas.loads(f"message V{{version}} {{{{}}}} {{types}}"){use}
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        before = peak_after(range(50))
        print(peak_after(range(50, 150)) - before)
    """
    assert int(run_python(code)) < 30  # MiB; all that was loaded would be over 200


def test_threads_that_load_use_and_drop_schemas(folder):
    def work(seed):
        chance = random.Random(seed)
        text = f'{PROTO3}import "point.proto"; import "node.proto"; package {folder.package};'
        text += f"message Own {{ Point p = {chance.randint(1, 5)}; Node n = 9; }}"
        Own = schemas.loads(text, include=folder.path).message_class(f"{folder.package}.Own")
        (own := Own(p={"x": seed})).mutable_n().mutable_options().PackFrom(Own(p={"x": seed}))
        del Own
        gc.collect(chance.randrange(2))
        return tfn.to_dict(pickle.loads(pickle.dumps(own)))["n"]["options"]["p"]["x"]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(1, 200))) == list(range(1, 200))
