"""Real signals, forks and limits on memory, each in a process of its own."""

import pytest

from support import run_python


def test_real_interrupts_leak_nothing():
    code = """
        import copy, gc, signal, tfnative as tfn
        from tfnative.interop import lend
        from tfnative.java import builder_of

        graph = tfn.GraphDef(node=[{"name": "n" * 40, "attr": {"a": {"i": 1}}}] * 200)
        text = tfn.to_json(graph)

        def lending():
            with lend(graph):
                pass

        calls = [
            lending, lambda: copy.copy(graph), lambda: builder_of(graph).build(), graph.DebugString,
            lambda: tfn.from_json(text, tfn.GraphDef), lambda: tfn.column(graph, "node.name"),
            lambda: graph.node()[:], lambda: tfn.serialize_chunks(graph),
        ]
        for call in calls:
            call()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        before = tfn.live_objects()
        for call in calls * 100:
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.0003, 0.1)  # a finalizer may drop one
                while True:
                    call()
            except KeyboardInterrupt:
                signal.setitimer(signal.ITIMER_REAL, 0)
        gc.collect()
        graph.Clear()
        print(tfn.live_objects() - before)
    """
    assert run_python(code) == "0\n"


def test_real_interrupts_leave_nothing_locked():
    code = """
        import io, signal, threading, tfnative as tfn

        stream, writer = tfn.CodedOutputStream(io.BytesIO()), tfn.records.Writer(io.BytesIO())
        node = tfn.NodeDef()
        calls = [lambda: stream.WriteVarint32(1), lambda: writer.write(b""), node.retainReference]
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for call in calls * 300:
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.1)
                while True:
                    call()
            except KeyboardInterrupt:
                signal.setitimer(signal.ITIMER_REAL, 0)
        other = threading.Thread(target=lambda: [call() for call in calls], daemon=True)
        other.start()
        other.join(60)
        print(other.is_alive())
    """
    assert run_python(code) == "False\n"


@pytest.mark.parametrize("module", ["tfnative._text", "tfnative.records", "tfnative.java"])
def test_a_fork_during_a_first_use(module):
    code = """
        import os, signal, sys, threading, time, tfnative as tfn

        importing = threading.Event()

        def slow_down(event, arguments):
            if event == "import" and arguments[0].startswith(sys.argv[1] + "."):
                if not importing.is_set():
                    importing.set()
                    time.sleep(0.2)

        def use():
            return tfn.to_json, tfn.records.read, tfn.java.NodeDef

        sys.addaudithook(slow_down)
        threading.Thread(target=use).start()
        assert importing.wait(60)
        if os.fork() == 0:
            signal.alarm(20)
            os._exit(not use())
        print(os.wait()[1])
    """
    assert run_python(code, module) == "0\n"


@pytest.mark.linux
@pytest.mark.parametrize(
    "call",
    [
        "[graph.node(i) for i in range(graph.node_size())]",
        "tfn.serialize_chunks(graph)",
        "tfn.save(graph, io.BytesIO())",
        "pickle.loads(pickle.dumps(graph, 5))",
        "copy.copy(graph)",
        "graph.New(tfn.Arena()).CopyFrom(graph)",
        "tfn.column(graph, 'node.name')",
        "tfn.to_text(graph)",
    ],
)
@pytest.mark.no_asan("it reserves its address space at the start")
def test_every_margin_of_memory_gives_a_result_or_a_memory_error(call):
    code = f"""
        import copy, io, os, pickle, resource, tfnative as tfn

        node = {{"name": "n" * 100, "input": ["a"], "attr": {{"a": {{"i": 1}}}}}}
        wire = tfn.serialize(tfn.GraphDef(node=[node])) * 30_000
        graph = tfn.parse(wire, tfn.GraphDef)
        tfn.save, tfn.column, tfn.to_text
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        statuses = set()
        for margin in [*range(0, 12 << 20, 500_000), 1 << 30]:
            if os.fork() == 0:
                resource.setrlimit(resource.RLIMIT_AS, (used + margin, resource.RLIM_INFINITY))
                try:
                    {call}
                    status = 0
                except MemoryError:
                    status = 7
                resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
                assert graph.node(29_999).input(0) == "a"
                graph.close()
                os._exit(status)
            statuses.add(os.waitstatus_to_exitcode(os.wait()[1]))
        print(sorted(statuses))
    """
    assert run_python(code) == "[0, 7]\n"
