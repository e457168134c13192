"""What users store with a release. `python tests/support/stored.py FOLDER` writes it.

Write it under the oldest NumPy that is supported, because a newer one's pickles do not open there.
"""

import inspect
import io
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np

import tfnative as tfn
from tfnative import interop, java, records, serving, testing

RECORDS = [b"", b"one", bytes(range(256))]
FEATURES = {
    "label": records.Dense("int64"),
    "weight": records.Dense("float32", (2,), default=0.5),
    "words": records.Ragged("bytes"),
}


def response(elements=3):
    stats = {"step_stats": {"dev_stats": [{"device": "/cpu:0"}]}}
    return tfn.RunCallableResponse(fetch=[np.arange(elements, dtype=np.int32)], metadata=stats)


def record_file(rows):
    with records.Writer(file := io.BytesIO()) as writer:
        for row in rows:
            writer.write(row)
    return file.getvalue()


def batch():
    rows = [
        {"label": {"int64_list": {"value": [n]}}, "words": {"bytes_list": {"value": [b"a\0"] * n}}}
        for n in (2, 0, 1)
    ]
    data = record_file(tfn.Example(features={"feature": row}) for row in rows)
    return next(records.batches(io.BytesIO(data), FEATURES, batch_size=3))


def scalars():
    event = tfn.Event(step=4, wall_time=2, summary={"value": [{"tag": "a", "simple_value": 0.5}]})
    return records.scalars(io.BytesIO(record_file([event])))


def raised(call):
    try:
        call()
    except tfn.Error as error:
        return error
    raise AssertionError("the call did not raise")


def errors():
    cut = record_file(RECORDS)[:-1]
    with warnings.catch_warnings(record=True) as skipped:
        warnings.simplefilter("always")
        list(records.read(io.BytesIO(cut), on_error="skip"))
    kinds = ["Error", "Decode", "Encode", "Tensor", "Ownership", "ReadOnly", "StalePointer"]
    copy_needed = raised(lambda: tfn.as_numpy(tfn.TensorProto(dtype=1, float_val=[1]), copy=False))
    return [
        *(getattr(tfn, kind.removesuffix("Error") + "Error")("the cause") for kind in kinds),
        type(copy_needed)("the cause"),
        raised(lambda: list(records.read(io.BytesIO(cut)))),
        skipped[0].message,
    ]


def enums():
    return [
        *(tfn.DT_HALF, tfn.ApiDef.HIDDEN, tfn.AttrValue.kTensor, tfn.error.NOT_FOUND),
        *(java.DataType.DT_HALF, java.ApiDef.Visibility.HIDDEN, java.AttrValue.ValueCase.TENSOR),
        tfn.NodeDef.kOpFieldNumber,
    ]


def java_values():
    unknown = java.UnknownFieldSet.newBuilder().mergeVarintField(99, 7).build()
    node = java.NodeDef.newBuilder().setName("n").setUnknownFields(unknown).build()
    nested = java.ApiDef.Arg.newBuilder().setName("x").build()
    return [node, nested, unknown, java.ByteString.copyFrom(b"ab"), unknown.getField(99)]


def descriptors():
    value, dtype = tfn.AttrValue.GetDescriptor(), java.DataType.getDescriptor()
    enum, node = value.FindFieldByName("type").enum_type(), java.NodeDef.getDescriptor()
    return [
        *(value, value.file(), value.field(1), value.oneof_decl(0), enum, enum.value(1)),
        *(node, node.findFieldByName("attr"), dtype, dtype.findValueByNumber(1)),
        java.AttrValue.getDescriptor().getOneofs()[0],
    ]


def public_callables():
    """A pickle names a function or a class, such as a dataset's transform, by its module."""
    return {
        f"{module.__name__}.{name}": value
        for module in (tfn, interop, java, records, serving, testing)
        for name in module.__all__
        if inspect.isclass(value := getattr(module, name)) or inspect.isfunction(value)
    }


PICKLED = {
    "pointer_messages": lambda: [response(), tfn.ApiDef.Arg(name="x"), serving.ModelSpec(name="m")],
    "big_messages": lambda: [big := response(2**14), java.builder_of(big).build()],
    "java_values": java_values,
    "java_builder": lambda: java.NodeDef.newBuilder().setName("n"),
    "enums": enums,
    "features": lambda: FEATURES,
    "batch": batch,
    "scalars": scalars,
    "errors": errors,
    "descriptors": descriptors,
    "callables": public_callables,
}
PROTOCOLS = {"big_messages": [5], "descriptors": [4]}
MESSAGE_FILES = ["response.pb", "response.pbtxt", "response.json", "response.pb.gz"]
RECORD_FILES = ["rows.tfrecord", "rows.tfrecord.gz", "rows.tfrecord.zz"]


def write(folder):
    folder.mkdir()
    for name, make in PICKLED.items():
        for protocol in PROTOCOLS.get(name, [2, 5]):
            (folder / f"{name}.{protocol}.pickle").write_bytes(pickle.dumps(make(), protocol))
    for name in MESSAGE_FILES:
        tfn.save(response(), folder / name)
    for name in RECORD_FILES:
        with records.Writer(folder / name) as writer:
            for record in RECORDS:
                writer.write(record)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
