"""The cache of small blocks is bounded, is given back, and never hands one block out twice."""

import queue
import textwrap
import threading

import pytest

import tfnative as tfn
from support import DATA, in_a_fork, run_python

GRAPH = (DATA / "graph.pb").read_bytes()
MIB = 1 << 20
PRELUDE = """
import ctypes, os, sys, threading, time, tfnative as tfn

class Statistics(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]

(mallinfo := ctypes.CDLL(None).mallinfo2).restype = Statistics
data = open(sys.argv[1], "rb").read() * 60

def churn():
    tfn.parse(data, tfn.GraphDef).close()

tfn.GraphDef(), tfn.Pointer.trimMemory()
start = mallinfo().counts[7]  # uordblks: the bytes in use

def kept():
    print(mallinfo().counts[7] - start)
"""
measures_malloc = pytest.mark.no_asan("it has an allocator of its own, and no cache")


def bytes_kept(code):
    return list(map(int, run_python(PRELUDE + textwrap.dedent(code), DATA / "graph.pb").split()))


@pytest.mark.linux
@measures_malloc
def test_a_thread_keeps_at_most_8_mib_until_it_is_trimmed():
    whole, freed, trimmed = bytes_kept("""
        with tfn.parse(data, tfn.GraphDef):
            kept()
        churn(), churn(), kept()
        tfn.Pointer.trimMemory(), kept()
    """)
    assert whole > 20 * MIB and freed < 9 * MIB and trimmed < MIB


@pytest.mark.linux
@measures_malloc
def test_all_threads_keep_at_most_32_mib_until_they_end():
    resting, ended = bytes_kept("""
        tasks, meeting = len(os.listdir("/proc/self/task")), threading.Barrier(9)
        def work():
            churn(), meeting.wait(), meeting.wait()
        threads = [threading.Thread(target=work) for _ in range(8)]
        for thread in threads:
            thread.start()
        meeting.wait(), kept(), meeting.wait()
        for thread in threads:
            thread.join()
        while len(os.listdir("/proc/self/task")) > tasks:  # join() returns early
            time.sleep(0.01)
        kept()
    """)
    assert resting < 36 * MIB and ended < 2 * MIB


@pytest.mark.linux
@measures_malloc
def test_blocks_that_were_freed_in_no_order_go_back_to_malloc():
    kept = bytes_kept("""
        import random
        for reorder in [len] * 6 + [random.Random(0).shuffle] * 12:
            nodes = [tfn.NodeDef(name="a", op="b") for _ in range(8000)]
            reorder(nodes)
            del nodes
            tfn.NodeDef(name="a"), kept()
    """)
    assert min(kept[:6]) - min(kept[6:]) > 2 * MIB


def test_blocks_that_change_threads_stay_whole():
    expected, handed, wrong = tfn.parse(GRAPH, tfn.GraphDef), queue.SimpleQueue(), []

    def work(number):
        for round_number in range(30):
            graph = tfn.parse(GRAPH, tfn.GraphDef)
            graph.add_node().set_name(name := "x" * (number * 130 + round_number))
            handed.put((graph, name))
            graph, name = handed.get()
            if graph.mutable_node().pop().name() != name or graph != expected:
                wrong.append(name)

    for _ in range(3):
        threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert wrong == [] and handed.empty()


@measures_malloc
@pytest.mark.no_emulator("qemu aborts if the child of a process with threads starts one")
def test_a_fork_s_threads_do_not_use_a_cache_that_was_in_use():
    expected, stop = tfn.parse(GRAPH, tfn.GraphDef), threading.Event()

    def churn():
        while not stop.is_set():
            tfn.parse(GRAPH, tfn.GraphDef)

    def parse_on_a_new_thread():
        graphs = []
        thread = threading.Thread(target=lambda: graphs.append(tfn.parse(GRAPH, tfn.GraphDef)))
        thread.start()
        thread.join()
        assert graphs == [expected] == [tfn.parse(GRAPH, tfn.GraphDef)]

    (churner := threading.Thread(target=churn)).start()
    try:
        for _ in range(20):
            assert in_a_fork(parse_on_a_new_thread) == "None"
    finally:
        stop.set()
        churner.join()


@pytest.mark.linux
@measures_malloc
def test_a_real_refusal_empties_the_cache_and_is_a_memory_error():
    (left,) = bytes_kept("""
        import re, resource
        churn()
        node, name = tfn.NodeDef(), bytes(256 << 20)
        size = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
        resource.setrlimit(resource.RLIMIT_AS, (size + (16 << 20),) * 2)
        try:
            node.set_name(name)
        except MemoryError:
            kept()
    """)
    assert left < MIB
