import struct

import numpy as np
import pytest

import tfnative as tfn
from support import oracle
from support.records import EVENTS, EXAMPLES, field, file_of, unframed
from tfnative.records import SkippedRecordsWarning, scalars

ONE = {"dtype": "DT_FLOAT", "float_val": [1.0]}


def event(*values, step=0):
    return oracle.pb2("Event")(step=step, summary={"value": values}).SerializeToString()


def plugin(name):
    return {"plugin_data": {"plugin_name": name}}


def values_of(*records, **options):
    return {
        tag: found.values.tolist() for tag, found in scalars(file_of(*records), **options).items()
    }


def test_the_sample():
    events = [oracle.pb2("Event").FromString(data) for data in unframed(EVENTS.read_bytes())[1:]]
    [(tag, (steps, wall_times, values))] = scalars(EVENTS).items()
    assert (tag, steps.tolist()) == ("loss", list(range(50)))
    assert wall_times.tolist() == [event.wall_time for event in events]
    contents = b"".join(event.summary.value[0].tensor.tensor_content for event in events)
    assert values.tolist() == np.frombuffer(contents, np.float32).tolist()


def test_both_encodings_and_any_real_dtype():
    assert values_of(
        event({"tag": "a", "simple_value": 0.0}, {"tag": "b", "tensor": ONE}),
        event({"tag": "a", "tensor": {"dtype": "DT_DOUBLE", "double_val": [0.1]}}),
        event({"tag": "a", "tensor": {"dtype": "DT_INT32", "tensor_content": b"\7\0\0\0"}}),
        event({"tag": "a", "tensor": {"dtype": "DT_HALF", "half_val": [0x4000]}}),
        event({"tag": "a", "tensor": {"dtype": "DT_FLOAT"}}),
        event({"node_name": "old", "tensor": ONE}),
    ) == {"a": [0.0, 0.1, 7.0, 2.0, 0.0], "b": [1.0], "old": [1.0]}


def test_nothing_is_sampled_or_merged():
    records = [event({"tag": "a", "simple_value": 1}, step=step) for step in (-1, 5, 5, 2)]
    assert scalars(file_of(*records * 3000))["a"].steps.tolist() == [-1, 5, 5, 2] * 3000


def test_other_summaries_are_left_out():
    vector = ONE | {"tensor_shape": {"dim": [{"size": 1}]}}
    assert values_of(
        event({"tag": "settings", "tensor": ONE, "metadata": plugin("hparams")}),
        event({"tag": "settings", "tensor": ONE}),
        event({"tag": "histogram", "histo": {"min": 1}}, {"tag": "vector", "tensor": vector}),
        event({"tag": "text", "tensor": {"dtype": "DT_STRING", "string_val": [b"1"]}}),
        event({"tag": "kept", "tensor": vector, "metadata": plugin("scalars")}),
        event({"tag": "custom", "tensor": ONE, "metadata": plugin("x") | {"data_class": 1}}),
    ) == {"kept": [1.0], "custom": [1.0]}


def test_later_fields_replace_and_merge_as_in_protobuf():
    simple = field(1, b"a") + b"\x15" + struct.pack("<f", 3)
    split = field(1, b"b") + field(8, b"\x08\x01") + field(8, field(4, struct.pack("<f", 4)))
    assert values_of(
        field(5, field(1, simple)) + field(3, b"file version"),
        field(5, field(1, simple, field(5))),
        field(5, field(1, field(5), simple)) + field(5, field(1, split)),
    ) == {"a": [3.0], "b": [4.0]}


def test_a_bad_scalar_is_never_dropped_quietly():
    short = {"dtype": "DT_FLOAT", "tensor_content": b"123"}
    records = [event({"tag": "a", "tensor": tensor}) for tensor in (ONE, short, ONE)]
    with pytest.raises(tfn.RecordError, match=r"record 1 .* the scalar 'a' cannot be read"):
        values_of(*records)
    with pytest.warns(SkippedRecordsWarning) as caught:
        assert values_of(b"\x2a\x09", *records, on_error="skip") == {"a": [1.0, 1.0]}
    assert [warning.message.record for warning in caught] == [0, 2]


def test_examples_are_not_events():
    with pytest.raises(tfn.RecordError, match="not an Event"):
        scalars(EXAMPLES)
