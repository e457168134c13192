"""One call of each kind, for sweeping a fault across it. Each takes a new Scene."""

import copy
import io
import pickle

import numpy as np

import tfnative as tfn
from support import DATA
from support.records import example, framed, unframed
from tfnative import interop, java, records
from tfnative._core import abi, ffi, lib, own
from tfnative._pickling import restore

LONG = "a string that is too long to be stored inline"
VALUES = np.arange(20_000, dtype=np.float32)
ATTRS = {
    "list": {
        "list": {
            "s": [LONG.encode(), b"b", bytes(600)],
            "i": [1, 2],
            "shape": [{"dim": [{"size": 2}]}],
        }
    },
    "func": {"func": {"name": LONG, "attr": {"inner": {"s": LONG.encode()}}}},
    "value": {"tensor": np.arange(200, dtype=np.float32)},
}
NODES = [
    {"name": LONG, "input": ["x", LONG, "z"], "attr": ATTRS},
    {"name": "b", "experimental_debug_info": {"original_node_names": [LONG]}},
    {"name": "c"},
]
UNKNOWN = b"\xfa\x07\x20" + bytes(32)
_GRAPH = tfn.GraphDef(node=NODES, versions={"bad_consumers": [1, 2, 3]})
WIRE, TEXT, JSON = tfn.serialize(_GRAPH) + UNKNOWN, tfn.to_text(_GRAPH), tfn.to_json(_GRAPH)
del _GRAPH
PACKED = tfn.serialize(tfn.GraphDef(node=[{"input": [LONG], "attr": {"a": {"s": LONG.encode()}}}]))
RECORDS = framed(*[example(a=[1, n], b=[LONG.encode()], c=[0.5]) for n in range(3)])
COLUMNS = {
    "a": np.arange(6).reshape(3, 2),
    "b": [LONG, None, "c"],
    "c": records.FeatureListArray(VALUES[:4], np.array([0, 1, 1, 4])),
}
MANY_KEYS = {f"{LONG}{n}": {"i": n} for n in range(20)}


class Scene:
    """A graph with pointers into it, and a second one on the heap."""

    def __init__(self, on_arena, folder):
        self.arena = tfn.Arena() if on_arena else None
        self.graph = tfn.parse(WIRE, tfn.GraphDef, arena=self.arena)
        self.other = tfn.parse(WIRE, tfn.GraphDef)
        self.other.mutable_node()[2].set_op(LONG)
        self.nodes = self.graph.mutable_node()
        self.node = self.nodes[0]
        self.inputs, self.attrs = self.node.mutable_input(), self.node.mutable_attr()
        self.attr = self.attrs["list"]
        self.tensor = self.attrs["value"].mutable_tensor()
        self.large_map = self.other.mutable_node(1).mutable_attr()
        self.large_map.update(MANY_KEYS)
        self.other.mutable_node(1).add_input(LONG * 100)
        self.strings = tfn.TensorProto(dtype=tfn.DT_STRING, string_val=[LONG.encode()])
        self.builder = java.builder_of(self.other)
        self.node_builder = self.builder.getNodeBuilder(0)
        self.big = tfn.RunCallableResponse(fetch=[VALUES, VALUES])
        packed = {"type_url": "type.googleapis.com/tensorflow.GraphDef", "value": PACKED}
        self.packed = tfn.MetaGraphDef(meta_info_def={"any_info": packed})
        self.buffer, self.grown, self.file = bytearray(4096), bytearray(), io.BytesIO()
        self.slot, self.folder = bytearray(4096), folder
        self.path = folder / "graph.pb"
        self.path.write_bytes(WIRE)

    def messages(self):
        return {"graph": self.graph, "other": self.other, "big": self.big, "packed": self.packed}

    def bytes_written(self):
        files = {path.name: path.read_bytes() for path in self.folder.iterdir()}
        return bytes(self.grown), bytes(self.slot), self.file.getvalue(), files


def lend(scene, const):
    with interop.lend(scene.node, const=const) as address:
        return address


def in_a_scope(scene):
    with tfn.PointerScope():
        return tfn.NodeDef(scene.node).ByteSizeLong()


def pickle_out_of_band(scene):
    buffers = []
    return pickle.loads(pickle.dumps(scene.big, 5, buffer_callback=buffers.append), buffers=buffers)


def write_batch(scene):
    with records.Writer(file := io.BytesIO()) as writer:
        writer.write_batch(COLUMNS)
    return records.parse_examples(unframed(file.getvalue()))


def delimited(scene):
    with records.Writer(file := io.BytesIO(), framing="delimited") as writer:
        writer.write_batch(COLUMNS)
    return list(records.read(io.BytesIO(file.getvalue()), tfn.SequenceExample, framing="delimited"))


def messages_by_index(scene):
    dataset = records.Dataset(DATA / "examples.tfrecord", tfn.Example)
    return dataset[3], dataset[[7, 2, 7]]


def by_index(scene):
    dataset = records.Dataset(DATA / "examples.tfrecord", {"tokens": records.Ragged("int64")})
    return dataset[3], dataset[[7, 2, 7]], dataset.__getitems__([1])


def parse_chunks(_):
    start, cut = ffi.from_buffer(WIRE), len(WIRE) // 2
    chunks = ffi.new("tfn_chunk[]", [(start, cut), (start + cut, len(WIRE) - cut)])
    arguments = tfn.GraphDef._type_id, 0, chunks, 2, ffi.NULL, ffi.NULL
    return own(tfn.GraphDef, lib.tfn_parse_chunks, *arguments)


def load_as_c_does(scene, flags):
    return own(tfn.GraphDef, lib.tfn_load, tfn.GraphDef._type_id, 0, bytes(scene.path), flags)


def swap_items(sequence):
    sequence[0:2] = sequence[1], sequence[0]


CALLS = {
    # Making and copying
    "new": lambda s: s.graph.New(s.arena),
    "construct": lambda s: tfn.GraphDef(node=NODES),
    "construct_in_one_call": lambda s: tfn.NodeDef(
        name=LONG,
        input=[LONG, "b"],
        attr={**MANY_KEYS, "list": ATTRS["list"], "func": ATTRS["func"], "held": s.attr},
    ),
    "array": lambda s: tfn.NodeDef(3).getPointer(1),
    "arena": lambda s: tfn.NodeDef.default_instance().New(tfn.Arena()).GetArena(),
    "clone": lambda s: copy.copy(s.graph),
    "copy_from": lambda s: s.graph.CopyFrom(s.other),
    "merge_from": lambda s: s.graph.MergeFrom(s.other),
    "merge_into_itself": lambda s: s.node.MergeFrom(s.node),
    "swap": lambda s: s.graph.Swap(s.other),
    "clear": lambda s: s.graph.Clear(),
    "compare": lambda s: s.graph == s.other,
    "raw_memory": lambda s: tfn.BytePointer(LONG).getString(),
    "scope": in_a_scope,
    # Fields and children
    "set_string": lambda s: s.node.set_device(LONG),
    "set_oneof_string": lambda s: s.attr.set_s(LONG.encode()),
    "set_payload": lambda s: s.tensor.set_tensor_content(bytes(800)),
    "get_strings": lambda s: (
        s.node.name(),
        list(s.other.node(1).input()),
        s.tensor.tensor_content(),
    ),
    "children": lambda s: [node.experimental_debug_info() for node in s.graph.node()],
    "mutable_child": lambda s: s.graph.mutable_library(),
    "mutable_oneof_child": lambda s: s.attr.mutable_func(),
    "add_child": lambda s: s.graph.add_node(),
    "release": lambda s: s.graph.release_versions(),
    "set_allocated": lambda s: s.graph.set_allocated_versions(tfn.VersionDef(producer=1)),
    "set_allocated_oneof": lambda s: s.attr.set_allocated_func(tfn.NameAttrList(name=LONG)),
    "address": lambda s: tfn.NodeDef(tfn.Pointer(s.node)).address() > 0,
    "reflection": lambda s: s.node.GetReflection().ListFields(s.node),
    # Lists and maps
    "append_string": lambda s: s.inputs.append(LONG),
    "extend_numbers": lambda s: s.attr.mutable_list().mutable_i().extend(range(50)),
    "splice_bytes": lambda s: (
        s.attr.mutable_list().mutable_s().__setitem__(slice(1), [VALUES[:200], LONG.encode(), b""])
    ),
    "set_bytes_element": lambda s: s.attr.mutable_list().set_s(1, VALUES[:200]),
    "extend_array": lambda s: s.attr.mutable_list().mutable_f().extend(VALUES),
    "extend_messages": lambda s: s.nodes.extend(s.other.node()),
    "insert": lambda s: s.nodes.insert(1, s.node),
    "set_item": lambda s: s.nodes.__setitem__(0, s.nodes[1]),
    "set_string_item": lambda s: s.inputs.__setitem__(0, LONG * 2),
    "set_slice": lambda s: swap_items(s.nodes),
    "set_extended_slice": lambda s: s.nodes.__setitem__(slice(None, None, 2), s.nodes[1:]),
    "delete_extended_slice": lambda s: s.nodes.__delitem__(slice(None, None, 2)),
    "pop": lambda s: s.nodes.pop(0),
    "remove": lambda s: s.inputs.remove(LONG),
    "reverse": lambda s: s.nodes.reverse(),
    "sort": lambda s: s.nodes.sort(key=tfn.NodeDef.name, reverse=True),
    "sort_strings": lambda s: s.inputs.sort(),
    "walk": lambda s: [node.name() for node in s.other.mutable_node()],
    "search": lambda s: (s.nodes.index(s.node), s.nodes.count(s.node), s.nodes[::-1]),
    "map_set": lambda s: s.attrs.__setitem__("list", s.attrs["func"]),
    "map_insert": lambda s: s.attrs.get_or_create(LONG),
    "map_update": lambda s: s.attrs.update(MANY_KEYS),
    "map_pop": lambda s: s.attrs.pop("func"),
    "map_popitem": lambda s: s.large_map.popitem(),
    "map_setdefault": lambda s: s.attrs.setdefault(LONG, s.attr),
    "map_items": lambda s: list(s.attrs.items()),
    # Tensors and views
    "set_numpy": lambda s: tfn.set_numpy(s.tensor, VALUES.reshape(2, -1)),
    "set_numpy_aliased": lambda s: tfn.set_numpy(s.tensor, VALUES, alias=True),
    "set_numpy_strings": lambda s: tfn.set_numpy(s.tensor, [LONG, "b"]),
    "set_numpy_cast": lambda s: tfn.set_numpy(s.tensor, VALUES, dtype=np.int32),
    "allocate": lambda s: tfn.allocate(s.tensor, (30, 20), np.float64),
    "as_numpy": lambda s: tfn.as_numpy(s.tensor),
    "as_numpy_writable": lambda s: tfn.as_numpy(s.tensor, writable=True),
    "dlpack": lambda s: np.from_dlpack(s.tensor),
    "view": lambda s: (tfn.view(s.node, "name"), np.asarray(s.graph.versions().bad_consumers())),
    "column": lambda s: tfn.column(s.graph, "node.name"),
    "wire_column": lambda s: tfn.column(WIRE, "node.attr.key", tfn.GraphDef),
    "string_array": lambda s: tfn.as_numpy(s.strings),
    # Bytes, text and files
    "parse": lambda s: tfn.parse(WIRE, tfn.GraphDef, arena=s.arena),
    "parse_into": lambda s: s.other.ParseFromString(WIRE),
    "merge_bytes": lambda s: s.graph.MergeFromString(WIRE),
    "serialize": lambda s: (tfn.serialize(s.graph, deterministic=True), tfn.serialize(s.big)),
    "aligned": lambda s: (tfn.serialize(s.graph, align=64), tfn.serialize_chunks(s.big, align=64)),
    "serialize_into": lambda s: tfn.serialize_into(s.slot, s.graph, align=64),
    "parse_writable": lambda s: tfn.parse(
        bytearray(WIRE), tfn.GraphDef, arena=s.arena, alias=True, writable=True
    ),
    "chunks": lambda s: (tfn.serialize_chunks(s.big), tfn.serialize_chunks(s.graph)),
    "pickle": lambda s: pickle.loads(pickle.dumps(s.graph, 4)),
    "pickle_out_of_band": pickle_out_of_band,
    "unpickle_a_copy": lambda s: restore("tensorflow.GraphDef", WIRE[:9], bytearray(WIRE[9:])),
    "pack": lambda s: s.packed.mutable_meta_info_def().mutable_any_info().PackFrom(s.node),
    "unpack": lambda s: s.packed.meta_info_def().any_info().UnpackTo(s.other),
    "notebook": lambda s: s.attr._repr_html_(),
    "print": lambda s: (tfn.to_text(s.graph, discard_unknown=True), repr(s.graph)),
    "to_json": lambda s: tfn.to_json(s.graph, discard_unknown=True),
    "from_text": lambda s: tfn.from_text(TEXT, tfn.GraphDef),
    "from_json": lambda s: tfn.from_json(JSON, tfn.GraphDef),
    "newer_text": lambda s: tfn.from_text(
        b"# \xe9\nnew {} op: <<END\n%b\nEND" % LONG.encode(), tfn.NodeDef, allow_unknown_field=True
    ),
    "java_json": lambda s: java.JsonFormat.parser().merge(
        java.JsonFormat.printer().includingDefaultValueFields().print(s.packed),
        java.MetaGraphDef.newBuilder(),
    ),
    "any_as_json": lambda s: tfn.from_json(tfn.to_json(s.packed), tfn.MetaGraphDef),
    "any_as_text": lambda s: tfn.from_text(tfn.to_text(s.packed), tfn.MetaGraphDef),
    "diff": lambda s: tfn.diff(s.graph, s.other),
    "tensors": lambda s: tfn.tensors(s.big),
    "save": lambda s: tfn.save(s.big, s.path),
    "load": lambda s: tfn.load(s.path, tfn.GraphDef),
    "load_mapped": lambda s: tfn.load(s.path, tfn.GraphDef, mmap=True),
    "read_records": lambda s: list(records.read(io.BytesIO(RECORDS), tfn.Example)),
    "batches": lambda s: list(records.batches(io.BytesIO(RECORDS), batch_size=2)),
    "write_batch": write_batch,
    "records_by_index": by_index,
    "messages_by_index": messages_by_index,
    "delimited_records": delimited,
    # Streams and loans
    "write_to_array": lambda s: s.graph.SerializeToCodedStream(tfn.CodedOutputStream(s.buffer)),
    "write_to_string": lambda s: s.big.SerializeToZeroCopyStream(tfn.StringOutputStream(s.grown)),
    "write_to_file": lambda s: s.big.SerializeToCodedStream(tfn.CodedOutputStream(s.file)),
    "read_from_array": lambda s: s.other.ParseFromZeroCopyStream(tfn.ArrayInputStream(WIRE)),
    "read_from_file": lambda s: s.graph.MergeFromCodedStream(
        tfn.CodedInputStream(io.BytesIO(WIRE))
    ),
    "lend": lambda s: lend(s, const=False),
    "lend_const": lambda s: lend(s, const=True),
    "from_handle": lambda s: interop.from_handle(interop.handle(s.node)),
    "parse_chunks": parse_chunks,
    "load_as_c_does": lambda s: load_as_c_does(s, 0),
    "map_as_c_does": lambda s: load_as_c_does(s, abi.TFN_MAPPED),
    "refill_in_place": lambda s: tfn.set_numpy(s.big.mutable_fetch(0), VALUES + 1),
    # Strings by pointer
    "release_string": lambda s: bytes(s.node.release_name()),
    "write_by_pointer": lambda s: s.node.mutable_input(1).putString(LONG * 2).isNull(),
    # Builders
    "merge_text": lambda s: java.TextFormat.merge(TEXT, s.builder),
    "build": lambda s: s.builder.build().toBuilder().build().getNodeList()[0].getAttrMap()["list"],
    "builder_read": lambda s: [s.builder.getNode(1).getName() for _ in range(2)],
    "builder_add": lambda s: s.builder.addNode(java.NodeDef.getDefaultInstance()),
    "builder_remove": lambda s: s.builder.removeNode(0),
    "builder_clear": lambda s: s.builder.clear(),
    "builder_merge": lambda s: s.builder.mergeFrom(WIRE),
    "builder_unknown_fields": lambda s: s.node_builder.mergeUnknownFields(
        s.builder.getUnknownFields()
    ),
    "builder_put_all": lambda s: s.node_builder.putAllAttr(
        dict.fromkeys(MANY_KEYS, java.AttrValue.getDefaultInstance())
    ),
}
# libprotobuf cannot undo these halfway, so without memory their message goes stale.
MAY_LOSE_THEIR_MESSAGE = {
    *("merge_from", "merge_into_itself", "merge_bytes", "read_from_file", "builder_merge"),
    "builder_unknown_fields",
    *("set_numpy", "set_numpy_aliased", "set_numpy_strings", "set_oneof_string"),
    *("set_numpy_cast", "allocate", "refill_in_place"),
}
