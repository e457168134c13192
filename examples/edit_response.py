"""Open a TensorFlow server's reply, read it without a copy, edit it and write it again.

Usage: python examples/edit_response.py RESPONSE.pb
"""

import sys
from pathlib import Path

import numpy as np

import tfnative as tfn

data = Path(sys.argv[1]).read_bytes()
response = tfn.parse(data, tfn.RunCallableResponse)

features = tfn.as_numpy(response.fetch(0))
shared = np.shares_memory(features, np.frombuffer(data, np.uint8))
print(f"fetch 0 is {features.dtype} {features.shape}; it points into the file's bytes: {shared}")

tfn.set_numpy(response.add_fetch(), features.mean(axis=(1, 2)))
response.mutable_metadata().mutable_step_stats().add_dev_stats().set_device("/cpu:0")

with tfn.Arena() as arena:
    moved = response.New(arena)
    moved.Swap(response)
    edited = moved.SerializeAsString()
    print(f"added a fetch and swapped onto an arena: {moved!r}, {len(edited):,} bytes")
print(f"after the arena closed, that pointer is {tfn.ownership(moved)}")
