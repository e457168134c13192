"""Compare the C++ program's answer to a request with TensorFlow's. Usage: check.py PROGRAM"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf

import tfnative as tfn


def main(program: str, folder: Path) -> None:
    images = np.random.default_rng(0).random((64, 256), np.float32)
    with tf.Graph().as_default() as graph:
        given = tf.compat.v1.placeholder(tf.float32, [None, 256], name="images")
        logits = given @ np.linspace(-1, 1, 2560, dtype=np.float32).reshape(256, 10)
        # The last output is the request's own memory again.
        outputs = [tf.nn.softmax(logits), tf.argmax(logits, 1), tf.size(given), tf.identity(given)]
    with tf.compat.v1.Session(graph=graph) as session:
        expected = session.run(outputs, {given: images})

    options = tfn.CallableOptions(feed=[given.name], fetch=[output.name for output in outputs])
    (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    (folder / "options.pb").write_bytes(tfn.serialize(options))
    request = tfn.RunCallableRequest(feed=[images])
    for title, data in (
        ("Aligned", tfn.serialize(request, align=64)),
        ("Not aligned", tfn.serialize(request)),
    ):
        command = [program, str(folder / "graph.pb"), str(folder / "options.pb"), "/dev/stdin"]
        done = subprocess.run(command, input=data, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr.decode()
        fetched = tfn.parse(done.stdout, tfn.RunCallableResponse).fetch()
        for tensor, values in zip(fetched, expected, strict=True):
            np.testing.assert_array_equal(tfn.as_numpy(tensor), values, strict=True)
        report = re.search(rb"(\d+) payload bytes were copied", done.stderr)
        copied = int(report[1]) if report else 0
        print(f"{title}: the outputs equal TensorFlow's, and {copied} payload bytes were copied.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(sys.argv[1], Path(name))
