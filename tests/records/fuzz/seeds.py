"""Write the fuzzer's first inputs to a folder: sample records, and small files of them."""

import sys
from pathlib import Path

import tfnative as tfn

DATA = Path(__file__).parents[2] / "data"

folder = Path(sys.argv[1])
metadata = {"plugin_data": {"plugin_name": "scalars"}, "data_class": 1}
values = [{"tag": "a", "simple_value": 1, "metadata": metadata}, {"node_name": "b", "histo": {}}]
(folder / "summary").write_bytes(tfn.serialize(tfn.Event(summary={"value": values})))
steps = {"a": [{"int64_list": {"value": [1, 300]}}, {}], "b": [{"bytes_list": {"value": [b"x"]}}]}
sequence = tfn.SequenceExample(
    context={"feature": {"c": {"float_list": {"value": [0.5]}}}},
    feature_lists={"feature_list": {name: {"feature": one} for name, one in steps.items()}},
)
(folder / "sequence").write_bytes(tfn.serialize(sequence))
names = {"n" * size: {"bytes_list": {"value": [b"v" * size]}} for size in (1, 3, 7, 16, 32, 70)}
(folder / "names").write_bytes(tfn.serialize(tfn.Example(features={"feature": names})))
for name in ("examples.tfrecord", "events.out.tfevents.0.sample"):
    with tfn.records.Writer(folder / name) as writer:
        for index, record in enumerate(list(tfn.records.read(DATA / name))[:4]):
            (folder / f"{name}-{index}").write_bytes(record)
            writer.write(record)
