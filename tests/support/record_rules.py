"""The state machine's rules for records that are made of native memory."""

import io

import numpy as np

from support.records import EXAMPLES, unframed, written
from support.rules import rule
from support.world import LOST
from tfnative.records import Dataset, Ragged, Writer, parse_examples, read

FEATURES = {"tokens": Ragged("int64")}
RECORDS = unframed(EXAMPLES.read_bytes())


@rule()
def write_a_view_as_a_column(world):
    array = world.choose(world.views).array.reshape(1, -1)
    batch = world.call([], lambda: parse_examples(written({"x": array})))
    assert batch is LOST or np.array_equal(batch["x"][0].ravel(), array[0], equal_nan=True)


@rule()
def read_records_by_index(world):
    picks = [world.below(len(RECORDS)) for _ in range(3)]
    batch = world.call([], lambda: Dataset(EXAMPLES, FEATURES)[picks])
    expected = parse_examples([RECORDS[pick] for pick in picks], FEATURES)
    assert batch is LOST or batch["tokens"].tolist() == expected["tokens"].tolist()


@rule()
def read_bytes_by_index(world):
    pick = world.below(len(RECORDS))
    record = world.call([], lambda: Dataset(EXAMPLES, bytes)[pick])
    assert record is LOST or record == RECORDS[pick]


@rule()
def write_a_view_to_a_delimited_stream(world):
    columns = {"x": world.choose(world.views).array.reshape(1, -1)}

    def in_both_framings():
        with Writer(file := io.BytesIO(), framing="delimited") as writer:
            writer.write_batch(columns)
        return list(read(io.BytesIO(file.getvalue()), framing="delimited")), written(columns)

    both = world.call([], in_both_framings)
    assert both is LOST or both[0] == both[1]
