"""Threads that fight over one message. The tests run these in a process of their own."""

import copy
import random
import threading
from collections import Counter

import numpy as np

import tfnative as tfn

# Large enough for a call to give up the interpreter lock.
VALUES = np.arange(20_000, dtype=np.float32)
REFUSALS = (tfn.StalePointerError, BufferError, IndexError, tfn.TensorError)


class Contest:
    def __init__(self):
        self.arena = tfn.Arena()
        self.message = tfn.RunCallableResponse()
        self.child = self.message.add_fetch()
        self.stop = threading.Event()
        self.done = Counter()
        self.errors = []
        self.calls = [getattr(self, name) for name in dir(self) if name.startswith("do_")]

    def start(self, count, daemon=False):
        threads = [
            threading.Thread(target=self.work, args=(seed,), daemon=daemon) for seed in range(count)
        ]
        for thread in threads:
            thread.start()
        return threads

    def work(self, seed):
        choices = random.Random(seed)
        while not self.stop.is_set():
            self.attempt(choices.choice(self.calls))

    def attempt(self, call):
        try:
            call()
            self.done[call.__name__] += 1
        except REFUSALS:
            pass
        except Exception as error:
            self.errors.append(error)

    def do_drop(self):
        self.message = tfn.RunCallableResponse()

    def do_drop_for_an_arena_message(self):
        self.message = tfn.RunCallableResponse.default_instance().New(self.arena)

    def do_close(self):
        self.message.close()

    def do_close_the_arena(self):
        arena, self.arena = self.arena, tfn.Arena()
        arena.close()

    def do_add(self):
        self.child = child = self.message.add_fetch()
        tfn.set_numpy(child, VALUES.copy(), alias=True)

    def do_grow(self):
        self.child.mutable_int64_val().extend(np.arange(2000))

    def do_remove(self):
        self.message.mutable_fetch().RemoveLast()

    def do_clear(self):
        self.message.Clear()

    def do_view(self):
        array = tfn.as_numpy(self.child, writable=True)
        self.message.ByteSizeLong()
        assert np.array_equal(array, VALUES)

    def do_serialize_and_parse(self):
        self.message.ParseFromString(self.message.SerializeAsString())

    def do_serialize_chunks(self):
        data = b"".join(tfn.serialize_chunks(self.message))
        tfn.parse(data, tfn.RunCallableResponse, arena=self.arena)

    def do_lay_out(self):
        slot = bytearray(tfn.serialize(self.message, align=64))
        self.message.Swap(tfn.parse(slot, tfn.RunCallableResponse, alias=True, writable=True))

    def do_allocate(self):
        assert not tfn.allocate(tfn.RunCallableResponse(self.message).add_fetch(), 999, "f4").any()

    def do_swap(self):
        copy.copy(self.message).Swap(self.message)
