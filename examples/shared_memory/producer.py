"""Hand frames to a C++ process through shared memory. Usage: producer.py CONSUMER"""

import subprocess
import sys
from multiprocessing.shared_memory import SharedMemory

import numpy as np

import tfnative as tfn


def produce(memory: SharedMemory, size: int, program: str) -> None:
    slot = tfn.parse(memory.buf[:size], tfn.RunCallableResponse, alias=True, writable=True)
    frame = tfn.as_numpy(slot.mutable_fetch(0), writable=True)
    histogram = tfn.as_numpy(slot.fetch(1))

    # The pipes carry no data. They only say whose turn it is.
    command, pipe = [program, memory.name, str(size)], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as consumer:
        assert consumer.stdin and consumer.stdout
        for number in range(3):
            frame[:] = np.random.default_rng(number).integers(0, 256, frame.shape, np.uint8)
            print("ready", file=consumer.stdin, flush=True)
            copied = int(consumer.stdout.readline())
            assert np.array_equal(histogram, np.bincount(frame.ravel(), minlength=256))
            print(
                f"Frame {number}: C++ counted {histogram.sum():,} values and copied {copied} bytes."
            )


def main(program: str) -> None:
    layout = tfn.RunCallableResponse()
    tfn.allocate(layout.add_fetch(), (1080, 1920, 3), np.uint8)
    tfn.allocate(layout.add_fetch(), 256, np.int64)
    memory = SharedMemory(create=True, size=tfn.serialized_size(layout, align=64))
    try:
        produce(memory, tfn.serialize_into(memory.buf, layout, align=64), program)
        memory.close()  # raises BufferError if a message or an array still points into it
    finally:
        memory.unlink()


if __name__ == "__main__":
    main(sys.argv[1])
