"""Calls under Ctrl-C, `fork` and refused memory. Each has a process of its own."""

import textwrap

import pytest

from support import DATA, needs_module, run_python

pytestmark = needs_module("grpc")

START = """
import gc, linecache, os, signal, sys, threading
sys.path.append(sys.argv[1])
import grpc
import tfnative as tfn
from support.counting import KINDS, Plain, ours
from support.services import OPTIONS, Raw, blocking_channel, blocking_server

counter, Number, _ = ours()

def call(stub, name, request):
    kind = KINDS[name]
    replies = getattr(stub, name)(iter([request]) if kind.startswith("stream") else request)
    return [one.value() for one in (replies if kind.endswith("stream") else [replies])]
"""
ANSWERS_TO_TWO = {"Double": [4], "Sum": [2], "Range": [0, 1], "Totals": [2]}


def run(code):
    return run_python(START + textwrap.dedent(code), DATA.parent, timeout=120).split("\n")[:-1]


def test_ctrl_c_ends_a_waiting_call_and_leaves_the_stub_usable():
    lines = run("""
        interrupts, interrupted = threading.Event(), threading.Event()
        resumed = threading.Semaphore(0)

        def make_reply(**fields):
            if interrupts.is_set():
                interrupts.clear()
                while not interrupted.wait(0.37):  # gRPC looks for signals between its polls
                    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                resumed.release()
            return Number(**fields)

        def interrupt_a_wait(number, frame):
            # Anywhere else, gRPC's own code may be left holding its channel's lock.
            line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
            if not interrupted.is_set() and ("acquire(True" in line or "next_event()" in line):
                interrupted.set()
                raise KeyboardInterrupt

        signal.signal(signal.SIGINT, interrupt_a_wait)
        before = tfn.live_objects()
        with blocking_channel(counter.add_to_server, Plain(make_reply)) as channel:
            stub = counter.Stub(channel)
            for name in KINDS:
                interrupts.set(), interrupted.clear()
                try:
                    print("uninterrupted", call(stub, name, Number(value=1)))
                except KeyboardInterrupt:
                    resumed.acquire()
                print(name, call(stub, name, Number(value=2)))
        gc.collect()
        print(tfn.live_objects() - before)
    """)
    assert lines == [*(f"{name} {answer}" for name, answer in ANSWERS_TO_TWO.items()), "0"]


def test_a_child_serves_what_its_parent_loaded():
    lines = run("""
        (addresses, to_parent), (from_parent, done) = os.pipe(), os.pipe()
        if (child := os.fork()) == 0:
            os.close(done)
            with blocking_server(counter.add_to_server, Plain(Number)) as target:
                os.write(to_parent, target.encode())
                os.read(from_parent, 1)
            os._exit(0)
        os.close(to_parent)
        with grpc.insecure_channel(os.read(addresses, 99).decode(), OPTIONS) as channel:
            for name in KINDS:
                print(name, call(counter.Stub(channel), name, Number(value=2)))
        os.close(done)
        print(os.waitpid(child, 0)[1])
    """)
    assert lines == [*(f"{name} {answer}" for name, answer in ANSWERS_TO_TWO.items()), "0"]


@pytest.mark.parametrize("refused", ["reply", "request"])
def test_refused_memory_fails_one_call(refused):
    lines = run(f"""
        def behavior(kind):
            seven = bytes([8, 7])
            return kind, lambda *_: iter([seven]) if kind.endswith("stream") else seven

        raw = Raw("counting.Counter", **{{name: behavior(kind) for name, kind in KINDS.items()}})
        server = {{"reply": (Raw.add, raw), "request": (counter.add_to_server, Plain(Number))}}
        request = Number(value=2)
        with blocking_channel(*server["{refused}"]) as channel:
            stub = counter.Stub(channel)
            for name in KINDS:
                expected = call(stub, name, request)
                tfn.Pointer.maxBytes(1)
                try:
                    print("no error", call(stub, name, request))
                except grpc.RpcError as error:
                    tfn.Pointer.maxBytes(0)
                    is_same = call(stub, name, request) == expected
                    print(error.code().name, type(error.__cause__).__name__, is_same)
    """)
    cause = "MemoryError" if refused == "reply" else "NoneType"
    assert lines == [f"INTERNAL {cause} True"] * 4
