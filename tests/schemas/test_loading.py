"""Where a schema comes from, what it refuses, and how long it lives."""

import contextlib
import gc
import importlib.util
import itertools
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from google.protobuf import descriptor_pb2

import tfnative as tfn
from support import in_a_fork, needs_tensorflow, run_python
from support.schemas import PIPELINE, compiled, load_text, protoc
from tfnative import schemas
from tfnative._core import ffi, lib

TENSOR_FILE = "tensorflow/core/framework/tensor.proto"
PROTO3 = 'syntax = "proto3";\n'


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / next(iter(files))


def test_a_proto_file_and_its_descriptor_set_give_the_same_classes(tmp_path):
    schema = load_text(PIPELINE)
    (tmp_path / "own.desc").write_bytes(compiled(PIPELINE))
    for source in compiled(PIPELINE), bytearray(compiled(PIPELINE)), tmp_path / "own.desc":
        assert schemas.load(source) is schema
    assert schema.message_names() == ["pipeline.Frame", "pipeline.Frame.Box"]
    assert schema.message_class("tensorflow.TensorProto") is tfn.TensorProto
    assert schema.enum_class("pipeline.Camera").REAR == 1


def test_a_pb2_module(tmp_path):
    path = write(tmp_path, {"from_module.proto": PROTO3 + "message FromModule { int32 n = 1; }"})
    protoc(tmp_path, f"--python_out={tmp_path}", path.name)
    spec = importlib.util.spec_from_file_location("m", tmp_path / "from_module_pb2.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    cls = schemas.load(module).message_class("FromModule")
    assert cls is schemas.load(path).message_class("FromModule")
    assert tfn.interop.from_pb2(module.FromModule(n=3)) == cls(n=3)
    assert tfn.interop.to_pb2(cls(n=4), module.FromModule).n == 4


def test_imports_are_found_in_the_include_folders_and_beside_the_file(tmp_path):
    imports = 'import "lib/a.proto"; import "near.proto";'
    path = write(
        tmp_path,
        {
            "app/main.proto": PROTO3 + imports + "message M { lib.B b = 1; Near near = 2; }",
            "app/near.proto": PROTO3 + "message Near {}",
            "root/lib/a.proto": PROTO3 + 'import public "lib/b.proto";',
            "root/lib/b.proto": PROTO3 + "package lib; message B { int32 n = 1; }",
        },
    )
    for include in tmp_path / "root", [str(tmp_path / "root")]:
        assert schemas.load(path, include=include).message_class("M")(b={"n": 2}).b().n() == 2
    with pytest.raises(
        tfn.DecodeError, match=r"main\.proto: cannot find the import 'lib/a"
    ) as found:
        schemas.load(path, include=[tmp_path / "elsewhere"])
    assert f"searched {tmp_path}/elsewhere, {tmp_path}/app." in str(found.value)
    protoc(tmp_path / "root", f"-o{tmp_path}/a.desc", "lib/a.proto")
    assert schemas.load(tmp_path / "a.desc", include=tmp_path / "root").message_names() == ["lib.B"]


@pytest.mark.parametrize(
    "name",
    [
        *("any", "api", "descriptor", "duration", "empty", "field_mask", "source_context"),
        *("struct", "timestamp", "type", "wrappers", "cpp_features", "java_features"),
        *("go_features", "c_sharp_features", "compiler/plugin"),
    ],
)
def test_google_s_files_need_not_be_supplied(name):
    schema = load_text(f'{PROTO3}import "google/protobuf/{name}.proto"; message M {{}}')
    assert schema.message_names() == ["M"]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_file_as_an_editor_saves_it(tmp_path, encoding, newline):
    text = f"// größe\n{PIPELINE}".replace("\n", newline)
    (tmp_path / "own.proto").write_bytes(text.encode(encoding))
    assert schemas.load(tmp_path / "own.proto") is load_text(PIPELINE)


def test_options_and_services_change_no_class():
    plain = load_text(PROTO3 + "message M { string s = 1; bytes b = 2; }").message_class("M")
    assert plain is load_text(
        PROTO3
        + """import "google/protobuf/cpp_features.proto";
        message M { option (mine) = {a {b: 1}}; string s = 1 [ctype = CORD];
          bytes b = 2 [(x) = 1]; }
        service S { option (host) = "h"; rpc Get(M) returns (M) { option (http).get = "/m"; } }"""
    ).message_class("M")


@pytest.mark.parametrize(
    "features",
    [
        "field_presence: IMPLICIT [pb.cpp] { string_type: VIEW }",
        "[pb.cpp]: { string_type: VIEW }, field_presence: IMPLICIT;"
        "[pb.java] < utf8_validation: VERIFY >",
    ],
)
def test_features_in_braces(features):
    head = 'edition = "2023"; import "google/protobuf/cpp_features.proto";'
    head += 'import "google/protobuf/java_features.proto";'
    for text in (
        f"option features = {{ {features} }}; message M {{ string s = 1; }}",
        f"message M {{ string s = 1 [features = {{ {features} }}]; }}",
    ):
        assert tfn.serialize(load_text(head + text).message_class("M")(s="")) == b""


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("message M {\n  int32 a = 1\n}", r'own\.proto:4:1: Expected ";"'),
        ("message M {\n  Missing a = 1;\n}", r'own\.proto:3:3: "Missing" is not defined'),
        ("message M {\n  int32 a = 1;\n  int32 b = 1;\n}", r"own\.proto:4:13: Field number 1"),
        ('import "own.proto";', "lead back to it"),
        ('import "../own.proto";', "plain path"),
        ("message M {" * 100, "recursion limit"),
        ("message M { option map_entry = true; }", "map_entry|map's entry"),
        ("\0\xff", r"own\.proto:2:1: "),
        (
            "message M {" + "".join(f"int32 f{n} = {n};" for n in range(1, 2002)) + "}",
            "2001 fields; the limit is 2000",
        ),
        (" " * (16 << 20), "limited to 16777216 bytes"),
        (
            "service S {\n  rpc Get(Missing) returns (Missing);\n}",
            r'own\.proto:3:11: "Missing" is not',
        ),
        (
            "message M {}\nextend M { int32 a = 1; }",
            r"own\.proto:3:\d+: .*not declare 1 as an extension",
        ),
    ],
    ids=range(12),
)
def test_a_fault_is_named(text, fault):
    with pytest.raises(tfn.DecodeError, match=fault):
        load_text(PROTO3 + text)


SPELLINGS = ["".join(letters) for letters in itertools.product("aA", "bB", "cC", "dD", "eE", "fF")]


def with_fields(kind, names):
    fields = "".join(f"optional {kind} {name} = {n};" for n, name in enumerate(names, 1))
    return f"message M {{ {fields} }}"


def with_values(count):
    return f"enum E {{ {''.join(f'V{n} = {n * 1000};' for n in range(count))} }}"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("message M {" + "optional group G = 1 {" * 8000, "braces nest past the recursion limit"),
        (f"message {'N' * 60_000} {{ message A {{}} }}", r"N\.\.\. has a full name of 60000"),
        (f"package {'p' * 500}; enum E {{ {'V' * 20} = 1; }}", "V has a full name of 521"),
        (
            with_fields("int32", SPELLINGS),
            "M has over 32 names that differ from Abcdef only in case",
        ),
        (with_fields("int32", [f"a{'_' * n}b" for n in range(40)]), "in case or in underscores"),
        (f"message M {{ reserved {', '.join(map(str, range(1, 60_000)))}; }}", "59999 ranges"),
        (
            "message M { reserved " + "1 to 9," * 1999 + "12; }",
            "two ranges of numbers that overlap at 1",
        ),
        ("enum E { A = 0; reserved 1 to 5, 5; }", "two ranges of numbers that overlap at 5"),
        (
            with_values(70_000) + "message M { map<int32, E> m = 1; }",
            "closed enum E has 70000 values",
        ),
        (
            with_values(20_000) + with_fields("E", [f"e{n}" for n in range(2000)]),
            "the fields of closed enums have over",
        ),
    ],
    ids=range(10),
)
def test_a_small_file_that_would_cost_much_is_refused(text, fault):
    with pytest.raises(tfn.DecodeError, match=rf"own\.proto:\S* .*{fault}"):
        load_text(text)


def test_a_long_chain_of_public_imports_is_refused():
    files = [
        {"name": f"{n}", "dependency": [f"{n + 1}"], "public_dependency": [0]} for n in range(9000)
    ]
    data = descriptor_pb2.FileDescriptorSet(file=[*files, {"name": "9000"}]).SerializeToString()
    with pytest.raises(tfn.DecodeError, match="9001 files is limited to 1863 public imports"):
        schemas.load(data)


def test_a_very_long_file_name_is_refused():
    data = descriptor_pb2.FileDescriptorSet(file=[{"name": "n" * 100_000}]).SerializeToString()
    with pytest.raises(tfn.DecodeError, match="a file's name has 100000 characters"):
        schemas.load(data)


def test_the_largest_closed_enum_keeps_its_values():
    text = with_values(65_535) + "message M { optional E e = 1; map<int32, E> m = 2; }"
    cls = load_text(text).message_class("M")
    assert tfn.parse(tfn.serialize(sent := cls(e=65_534_000, m={1: 1000})), cls) == sent


def test_what_is_no_schema(tmp_path):
    with pytest.raises(tfn.DecodeError, match="not a FileDescriptorSet"):
        schemas.load(PIPELINE.encode())
    with pytest.raises(FileNotFoundError):
        schemas.load(tmp_path / "none.proto")
    with pytest.raises(TypeError, match="not int"):
        schemas.load(3)
    with pytest.raises(KeyError, match=r"did you mean pipeline\.Frame\?"):
        load_text(PIPELINE).message_class("Frame")


@pytest.mark.parametrize(
    ("field", "conflicts"),
    [
        ("bytes tensor_content = 4; TensorShapeProto tensor_shape = 2; int32 newer = 99;", False),
        ("bytes tensor_content = 44;", True),
        ("string tensor_content = 4;", True),
        ("repeated bytes tensor_content = 4;", True),
        ("int32 other = 4;", True),
        ("DataType tensor_shape = 2;", True),
    ],
)
def test_a_built_in_file_wins_unless_it_conflicts(tmp_path, field, conflicts):
    user = f'import "{TENSOR_FILE}"; message M {{ tensorflow.TensorProto t = 1; }}'
    supplied = f"package tensorflow; message TensorProto {{ {field} }}"
    path = write(tmp_path, {"m.proto": PROTO3 + user, TENSOR_FILE: PROTO3 + supplied})
    if conflicts:
        with pytest.raises(
            tfn.DecodeError, match=r"tensor\.proto:2:\d+: .* the built-in tensorflow"
        ):
            schemas.load(path)
    else:
        assert type(schemas.load(path).message_class("M")().t()) is tfn.TensorProto


@pytest.mark.parametrize(
    ("field", "conflicts"), [("string device = 1;", False), ("int32 device = 1;", True)]
)
def test_a_copy_whose_type_was_only_renamed_agrees(tmp_path, field, conflicts):
    handle_file = TENSOR_FILE.replace("tensor.proto", "resource_handle.proto")
    files = {
        "m.proto": f'import "{TENSOR_FILE}"; message M {{ tensorflow.TensorProto t = 1; }}',
        TENSOR_FILE: f'package tensorflow; import "{handle_file}";'
        "message TensorProto { repeated ResourceHandle resource_handle_val = 14; }",
        handle_file: f"package tensorflow; message ResourceHandle {{ {field} }}",
    }
    path = write(tmp_path, {name: PROTO3 + text for name, text in files.items()})
    if conflicts:
        with pytest.raises(tfn.DecodeError, match=r"handle\.proto:2:.*ResourceHandleProto\.device"):
            schemas.load(path)
    else:
        assert type(schemas.load(path).message_class("M")().t()) is tfn.TensorProto


@needs_tensorflow
def test_tensorflow_s_own_modules_agree_with_the_built_in_files():
    from tensorflow.core.protobuf import config_pb2, data_service_pb2

    assert schemas.load(config_pb2).message_class("tensorflow.ConfigProto") is tfn.ConfigProto
    cls = schemas.load(data_service_pb2).message_class("tensorflow.data.DataServiceMetadata")
    theirs = data_service_pb2.DataServiceMetadata(element_spec=b"x", cardinality=-2)
    assert tfn.serialize(cls(element_spec=b"x", cardinality=-2)) == theirs.SerializeToString()


def test_a_long_chain_of_imports():
    files = [{"name": f"{n}", "dependency": [f"{n + 1}"] * (n < 20_000)} for n in range(20_001)]
    data = descriptor_pb2.FileDescriptorSet(file=files).SerializeToString()
    assert repr(schemas.load(data)).startswith("<Schema of ['20000', ")


def test_two_schemas_may_define_one_name():
    first = load_text(PROTO3 + "package twice; message M { int32 a = 1; }").message_class("twice.M")
    other = load_text(PROTO3 + "package twice; message M { string b = 1; }").message_class(
        "twice.M"
    )
    assert (str(first(a=1)), str(other(b="x"))) == ("a: 1\n", 'b: "x"\n')
    assert first() != other() and first.descriptor() is not other.descriptor()
    assert first.descriptor().full_name() == other.GetTypeName() == "twice.M"
    with pytest.raises(TypeError):
        first().CopyFrom(other())
    assert tfn.message_class("twice.M") is first


def test_a_built_in_name_is_found_first_and_names_outlive_their_schema_object():
    text = PROTO3 + "package tensorflow; message TensorProto { string mine = 1; }"
    message = load_text(text).message_class("tensorflow.TensorProto")(mine="x")
    name = lib.tfn_type_name(type_id := lib.tfn_type_of(message._handle))
    gc.collect()
    assert (repr(message), ffi.string(name)) == (
        "<TensorProto mine='x'>",
        b"tensorflow.TensorProto",
    )
    assert lib.tfn_type_find(name) == tfn.TensorProto._type_id < type_id < lib.tfn_type_count()
    with pytest.raises(TypeError):
        tfn.as_numpy(message)


def test_a_package_hides_no_feature():
    cls = load_text(PROTO3 + "package records; message Writer {}").message_class("records.Writer")
    assert tfn.records.Writer is not cls and not cls.__module__.startswith("tfnative.")


@pytest.mark.linux
@pytest.mark.no_asan("it holds freed memory back")
def test_loading_again_does_not_grow_memory(tmp_path):
    code = """
        import resource, sys, tfnative as tfn
        def peak_after(count):
            for _ in range(count):
                tfn.schemas.load(sys.argv[1]).message_class("pipeline.Frame")(name="x")
                try:
                    tfn.schemas.load(sys.argv[2])
                except tfn.DecodeError:
                    pass
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        before = peak_after(100)
        print(peak_after(500) - before)
    """
    write(tmp_path, {"good.proto": PIPELINE, "bad.proto": PIPELINE + "message B { C c = 1; }"})
    assert int(run_python(code, tmp_path / "good.proto", tmp_path / "bad.proto")) < 1024  # KiB


@pytest.mark.linux_calls
@pytest.mark.no_asan("it reserves its address space at the start")
def test_loading_with_too_little_memory_is_a_memory_error(tmp_path):
    code = """
        import os, re, resource, sys, tfnative as tfn
        load, statuses = tfn.schemas.load, set()
        size = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
        for mebibytes in [*range(0, 40, 2), 200]:
            if (child := os.fork()) == 0:
                resource.setrlimit(resource.RLIMIT_AS, (size + (mebibytes << 20),) * 2)
                try:
                    load(sys.argv[1])
                except MemoryError:
                    os._exit(7)
                os._exit(0)
            statuses.add(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        print(sorted(statuses))
    """
    text = PROTO3 + "".join(f"message M{n}{{map<int32,M0> m=1;}}" for n in range(500))
    assert run_python(code, write(tmp_path, {"own.proto": text})) == "[0, 7]\n"


@pytest.mark.no_asan("its frames are too large for a small stack")
def test_a_long_chain_of_types_on_a_small_stack():
    count, found = 10_000, []
    text = PROTO3 + "".join(f"message M{n}{{M{(n + 1) % count} m=1;}}" for n in range(count))
    before = threading.stack_size(256 << 10)
    try:
        (thread := threading.Thread(target=lambda: found.append(load_text(text)))).start()
    finally:
        threading.stack_size(before)
    thread.join()
    assert str(found[0].message_class("M9999")(m={})) == "m {\n}\n"


def test_the_widest_type_as_a_map_s_value():
    maps = "".join(f"map<int32, M> f{n} = {n};" for n in range(1, 2001))
    cls = load_text(f"{PROTO3}message M {{ {maps} }}").message_class("M")
    assert list(cls.FromString(tfn.serialize(cls(f2000={1: {"f7": {2: {}}}}))).f2000()[1].f7()) == [
        2
    ]


@pytest.mark.no_asan("its allocator does not survive a fork while another thread allocates")
def test_threads_and_forks_that_load_at_once_agree():
    def load(index):
        text = f"{PROTO3}message Raced{index % 4} {{ map<int32, string> m = 1; }}"
        return load_text(text).message_class(f"Raced{index % 4}")

    with ThreadPoolExecutor(4) as threads:
        classes = threads.map(load, range(200))
        forked = [in_a_fork(lambda: load(0)(m={1: "a"}).m_size()) for _ in range(5)]
        assert len(set(classes)) == 4 and forked == ["1"] * 5


EXTENDED = """edition = "2023"; import "google/protobuf/cpp_features.proto";
    option features = { enum_type: CLOSED [pb.cpp] { string_type: VIEW } };
    enum E { A = 1; }
    message M { extensions 2 to 9; M m = 1; extend M { repeated E e = 2; M inner = 3; } }
    message Set { option message_set_wire_format = true; extensions 4 to 9; }
    extend Set { M item = 4; }
    extend M { bytes b = 4; repeated M group = 5 [features.message_encoding = DELIMITED]; }
    service S { rpc Get(M) returns (stream Set); }"""


@pytest.mark.parametrize("source", [PIPELINE, EXTENDED], ids=["plain", "extended"])
def test_fuzzed_schemas_load_or_are_refused(source):
    """Whatever loads is then used."""
    chance, outcomes = random.Random(0), set()
    own = descriptor_pb2.FileDescriptorSet.FromString(compiled(source)).file[-1]
    wire = descriptor_pb2.FileDescriptorSet(file=[own]).SerializeToString()
    tokens = re.findall(r'"[^"]*"|\w+|\S', source)
    for round in range(800):
        parts = bytearray(wire) if round % 2 else list(tokens)
        for _ in range(chance.randint(1, 2)):
            other = chance.randrange(20) if round % 2 else chance.choice(tokens)
            parts[chance.randrange(len(parts))] = other
        try:
            schema = schemas.load(parts) if round % 2 else load_text(" ".join(parts))
        except tfn.DecodeError:
            outcomes.add((round % 2, "refused"))
            continue
        for name in schema.message_names():
            cls = schema.message_class(name)
            assert tfn.from_json(tfn.to_json(cls()), cls) == cls()
            for number, wire_type in itertools.product(range(1, 6), (0, 2)):
                with contextlib.suppress(tfn.DecodeError):
                    message = cls.FromString(bytes([number << 3 | wire_type, 0]))
                    assert cls.FromString(tfn.serialize(message)) == cls(message)
        outcomes.add((round % 2, "loaded"))
    assert len(outcomes) == 4


@pytest.mark.parametrize("size", [10, 1 << 20])  # the larger one is read on a thread of its own
def test_an_error_is_worded_for_python_at_any_size(size, tmp_path):
    path = tmp_path / "schema.desc"
    path.write_bytes(b"\x07" * size)
    with pytest.raises(tfn.DecodeError, match=r"nor a file whose name ends in \.proto"):
        tfn.schemas.load(path)
