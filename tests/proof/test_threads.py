"""Threads, fork and exit. Each runs in a process of its own, where a hang meets a timeout."""

import json

import pytest

from support import ROOT, run_python
from support.faults import run_refusing


def run(code, *arguments):
    prelude = f"import sys; sys.path.insert(0, {str(ROOT / 'tests')!r})\n"
    # A hang then shows every thread's stack.
    prelude += "import faulthandler; faulthandler.dump_traceback_later(240, exit=True)\n"
    return run_python(f"{prelude}if True:{code}", *arguments)


def test_threads_that_mutate_serialize_close_and_drop_one_message():
    run("""
        import gc, time
        import tfnative as tfn
        from support.contention import Contest

        sys.setswitchinterval(1e-5)
        contest = Contest()
        threads = contest.start(6)
        while not contest.errors and any(contest.done[c.__name__] < 150 for c in contest.calls):
            time.sleep(0.02)
        contest.stop.set()
        for thread in threads:
            thread.join()
        assert not contest.errors, contest.errors
        del contest, threads, thread
        gc.collect()
        assert tfn.live_objects() == 0
    """)


@pytest.mark.linux
def test_a_long_call_holds_up_neither_the_interpreter_nor_other_messages(refuser):
    outcomes = json.loads(run_refusing(refuser, "paused"))
    assert outcomes and outcomes == dict.fromkeys(outcomes, "others went on")


def test_calls_that_join_messages_in_opposite_orders():
    run("""
        from concurrent.futures import ThreadPoolExecutor
        from itertools import permutations
        import tfnative as tfn

        graphs = [tfn.GraphDef(node=[{"name": name * 40}] * 1000) for name in "abc"]
        library = tfn.FunctionDefLibrary(function=[{}])

        def work(first, second):
            for _ in range(100):
                first.Swap(second)
                assert (first == second) is False
                first.mutable_library().CopyFrom(library)
                second.set_allocated_versions(first.release_versions())

        with ThreadPoolExecutor(6) as pool:
            list(pool.map(work, *zip(*permutations(graphs, 2))))
        names = sorted(tfn.column(graph, "node.name") for graph in graphs)
        assert names == [[name * 40] * 1000 for name in "abc"]
    """)


def test_threads_share_one_class_container_and_iterator_from_their_first_use():
    run("""
        import threading
        from concurrent.futures import ThreadPoolExecutor
        import tfnative as tfn

        sys.setswitchinterval(1e-6)
        start = threading.Barrier(4)

        def work(shared):
            start.wait()
            stats = tfn.StepStats(dev_stats=[{"node_stats": [{"node_name": "n"}]}])
            with tfn.PointerScope():
                tfn.NodeDef()
            shared.append({"name": stats.dev_stats(0).node_stats(0).node_name()})
            return sum(node.name() == "n" for node in shared)

        with ThreadPoolExecutor(4) as pool:
            for _ in range(300):
                nodes = tfn.GraphDef().mutable_node()
                assert max(pool.map(work, [nodes] * 4)) == len(nodes) == 4
        del nodes
        assert tfn.live_objects() == 0
    """)


def test_no_append_is_lost_while_other_threads_serialize():
    run("""
        from concurrent.futures import ThreadPoolExecutor
        import tfnative as tfn

        tensor = tfn.TensorProto(float_val=range(20_000))

        def append(first):
            for number in range(first, first + 300):
                tensor.add_int64_val(number)
                seen = tfn.TensorProto.FromString(tensor.SerializeAsString())
                assert number in seen.int64_val()

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(append, range(0, 1200, 300)))
        assert sorted(tensor.int64_val()) == list(range(1200))
    """)


@pytest.mark.no_asan("its allocator does not survive a fork while another thread allocates")
def test_fork_while_other_threads_are_in_calls():
    run("""
        import os, signal, threading, time, warnings
        import tfnative as tfn
        from support.contention import Contest

        warnings.simplefilter("ignore", DeprecationWarning)  # about forking with threads
        contest = Contest()
        # One call that holds the message's lock for long, and one that gives it up to read.
        big = tfn.GraphDef(node=[{"name": "n" * 40}] * 3000)

        def repeat(call):
            while not contest.stop.is_set():
                call()

        for call in contest.calls:  # so that no child waits for a half-done import
            contest.attempt(call)
        threads = contest.start(2)
        for call in big.SerializeAsString, lambda: big.New().MergeFrom(big):
            threads.append(threading.Thread(target=repeat, args=(call,)))
            threads[-1].start()
        try:
            for _ in range(20):
                time.sleep(0.002)
                if (child := os.fork()) == 0:
                    signal.alarm(120)
                    for call in contest.calls:
                        contest.attempt(call)
                    big.add_node()
                    os._exit(bool(contest.errors) or big.node_size() != 3001)
                assert os.waitpid(child, 0)[1] == 0
        finally:
            contest.stop.set()
        assert not contest.errors, contest.errors
    """)


@pytest.mark.parametrize("inside", ["calls", "a callback"])
def test_exit_with_live_objects_and_daemon_threads(inside):
    printed = run(
        """
        import threading, time
        import tfnative as tfn
        from support.contention import VALUES, Contest
        from tfnative._core.tracking import set_tracking

        kept = tfn.RunCallableResponse(fetch=[VALUES])
        cycle = [tfn.as_numpy(kept.mutable_fetch(0), writable=True), kept.New(tfn.Arena())]
        cycle.append(cycle)

        class SlowToFree:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)  # the interpreter ends each daemon thread that wakes up meanwhile

        if sys.argv[1] == "calls":
            contest = Contest()
            contest.start(4, daemon=True)
            while contest.done.total() < 200:
                time.sleep(0.01)
        else:
            entered = threading.Event()

            def stay(owner):
                entered.set()
                while True:
                    time.sleep(0.001)

            set_tracking(stay, True)
            threading.Thread(target=tfn.serialize_chunks, args=(kept,), daemon=True).start()
            entered.wait()
        sys.modules["slow_to_free"] = SlowToFree()
        print("exiting")
        """,
        inside,
    )
    assert printed == "exiting\n"


@pytest.mark.no_asan("its frames are too large for a small stack")
def test_the_deepest_messages_work_on_a_512_kb_stack():
    run("""
        import copy, pickle, threading
        from concurrent.futures import ThreadPoolExecutor
        import tfnative as tfn
        from tfnative.testing import assert_equal

        def deepest(top, *steps):
            node = top
            try:
                while True:
                    for step in steps:
                        node = step(node)
            except ValueError as error:
                assert "depth limit" in str(error)
            return top, node

        def use(top, leaf):
            cls, data = type(top), top.SerializeAsString()
            arena = tfn.Arena()
            assert tfn.parse(data, cls, arena=arena) == top == copy.copy(top)
            assert pickle.loads(pickle.dumps(top)) == top
            assert tfn.from_text(tfn.to_text(top), cls) == top
            assert tfn.from_json(tfn.to_json(top), cls) == top
            assert tfn.to_dict(top) and top.IsInitialized() and top.ShortDebugString()
            assert b"".join(tfn.serialize_chunks(top, deterministic=True)) == data
            assert_equal(top, cls.FromString(data))
            try:
                cls.FromString(data[:-1] + b"\\xff")
            except tfn.DecodeError:
                pass
            else:
                raise AssertionError("the damage was not found")
            other = top.New(arena)
            other.MergeFrom(top)
            other.MergeFromString(data)
            other.Swap(top)
            assert leaf.isNull()
            assert tfn.java.builder_of(top).build().toByteArray() == top.SerializeAsString()

        def work():
            use(*deepest(tfn.FullTypeDef(), tfn.FullTypeDef.add_args))
            through_map = lambda function: function.mutable_attr().get_or_create("k")
            use(*deepest(tfn.AttrValue(), tfn.AttrValue.mutable_func, through_map))
            steps = tfn.TensorProto.add_variant_val, tfn.VariantTensorDataProto.add_tensors
            use(*deepest(tfn.TensorProto(), *steps))
            groups = tfn.NodeDef.FromString(b"\\x7b" * 100 + b"\\x7c" * 100)
            assert groups == copy.copy(groups) and groups.DebugString()
            assert len(groups.SerializeAsString()) == 200
            # Dropping the leaf lets go of every level above it.
            deepest(tfn.FullTypeDef(), tfn.FullTypeDef.add_args)[1].close()

        threading.stack_size(512 << 10)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(work).result()
        assert tfn.live_objects() == 0
    """)
