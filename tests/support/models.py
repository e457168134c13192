"""Small SavedModels: real ones from TensorFlow, and a stand-in that needs none."""

from pathlib import Path

import numpy as np

import tfnative as tfn
from tfnative import checkpoints

GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"


def key_of(path):
    return f"{path}/.ATTRIBUTES/VARIABLE_VALUE"


def with_names(**variables):
    """Arrays with an object graph. Each keyword is a path, with its readable name and value."""
    attributes = [{"checkpoint_key": key_of(p), "full_name": n} for p, (n, _) in variables.items()]
    graph = tfn.serialize(tfn.TrackableObjectGraph(nodes=[{"attributes": attributes}]))
    arrays = {key_of(path): value for path, (_, value) in variables.items()}
    return arrays | {GRAPH: np.array(graph, object)}


def stand_in(folder, arrays=None, **assets):
    node = {"name": "c", "op": "Const", "attr": {"value": {"tensor": np.ones(2)}}}
    tfn.save(tfn.SavedModel(meta_graphs=[{"graph_def": {"node": [node]}}]), f"{folder}/")
    if arrays:
        checkpoints.save(f"{folder}/", arrays)
    for name, text in assets.items():
        (folder / "assets").mkdir(exist_ok=True)
        (folder / "assets" / name).write_text(text)
    return folder


def real(tf, folder, width=2):
    """It has two variables of one name, a bfloat16, an asset, and a constant in its function."""
    words = folder.with_name(f"{folder.name}-words.txt")
    words.write_text("cat\ndog\n")
    model = tf.Module()
    model.first = tf.Variable(np.arange(width, dtype=np.float32), name="dense/kernel")
    model.second = tf.Variable(np.full(width, 10, np.float32), name="dense/kernel")
    model.bias = tf.Variable([3.0], name="bias")
    model.half = tf.Variable(tf.constant([1.5], tf.bfloat16), name="half")
    lines = tf.lookup.TextFileInitializer(str(words), tf.string, -2, tf.int64, -1)
    model.table = tf.lookup.StaticHashTable(lines, -1)
    model.run = tf.function(
        lambda word: (model.first + model.second + model.bias) * 2, [tf.TensorSpec([], tf.string)]
    )
    model.find = tf.function(model.table.lookup, [tf.TensorSpec([], tf.string)])
    tf.saved_model.save(model, str(folder))
    return folder


def snapshot(folder):
    """Every file beneath a folder, hidden ones too, with its bytes."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}
