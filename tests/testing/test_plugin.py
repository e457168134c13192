"""The fixtures, in a pytest run of their own over tests with planted faults."""

import re
import subprocess
import sys
import textwrap
from importlib.metadata import entry_points
from xml.etree import ElementTree

import pytest

from support import needs

INSTALLED = any(entry.name == "pytest_tfnative" for entry in entry_points(group="pytest11"))

PLANTED = """
    import copy, ctypes, os, threading
    import numpy as np, pytest
    import tfnative as tfn
    from tfnative._core import lib

    KEPT = []
    pytestmark = pytest.mark.usefixtures("no_native_leaks")

    @pytest.fixture
    def graph():
        return tfn.GraphDef()

    def test_clean(graph):
        node = graph.add_node()
        cycle = [node, tfn.Arena()]
        cycle.append(cycle)
        with pytest.raises(IndexError) as caught:
            graph.node(5)
        for _ in range(10_000):
            graph.versions()

    def test_closed_and_default_pointers_hold_nothing():
        with tfn.NodeDef() as node:
            KEPT.extend([node, node.mutable_experimental_type(), tfn.GraphDef().versions()])

    def test_leaks_messages():
        for _ in range(3):
            KEPT.append(tfn.NodeDef())  # messages
        KEPT.append(copy.copy(tfn.OpDef()))  # copy
        for _ in range(10_000):
            tfn.NodeDef()

    def test_leaks_other_kinds():
        tensor = tfn.TensorProto()
        tfn.set_numpy(tensor, np.ones(4))
        KEPT.append(tfn.as_numpy(tensor))  # view
        KEPT.append(tfn.Arena())  # arena
        KEPT.append(tensor.float_val())  # sequence
        KEPT.append(tfn.java.NodeDef.newBuilder())  # builder

    def test_leaks_on_a_thread():
        thread = threading.Thread(target=lambda: KEPT.append(tfn.ApiDef(2)))  # thread
        thread.start()
        thread.join()

    def test_leaks_while_freeing_as_many():
        KEPT.clear()
        KEPT.append(tfn.GraphDef())  # exchange

    def test_leaks_a_handle():
        lib.tfn_arena_new()

    def test_leaks_a_share_of_a_fixture(graph):
        lib.tfn_share(graph._handle, 0)

    def test_fails_by_itself():
        node = tfn.NodeDef()
        assert node.name() == "its own reason"

    def test_sound_use_of_views(allocation):
        tensor = allocation.new(tfn.TensorProto)
        for size in 0, 1, 100, 1024, 300_001:
            values = tfn.allocate(tensor, size, np.float32)
            reader, half = tfn.as_numpy(tensor), values[size // 2 :]
            del values
            threads = [threading.Thread(target=half.fill, args=[1]) for _ in range(3)]
            for step in threading.Thread.start, threading.Thread.join:
                list(map(step, threads))
            with open("/dev/zero", "rb", buffering=0) as zeros:
                assert zeros.readinto(half) == half.nbytes
            if (child := os.fork()) == 0:
                half += 1
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
            alias = tfn.TensorProto()
            tfn.set_numpy(alias, half, alias=True)
            del half, threads
            before = tfn.TensorProto(tensor)
            del alias
            tfn.as_numpy(tensor, writable=True)[:] = 2
            assert not reader.any() and not tfn.as_numpy(before).any()
            del reader

    def test_overruns_an_array():
        values = tfn.allocate(tfn.TensorProto(), 3, np.uint8)  # array
        ctypes.memset(values.ctypes.data, 0, 4)

    def test_place(allocation):
        made = allocation.new(tfn.NodeDef, name="a")
        parsed = allocation.parse(b"\\n\\1a", tfn.NodeDef)
        assert made == parsed == tfn.NodeDef(name="a")
        assert made.GetArena() == parsed.GetArena() == allocation.arena

    def test_assumes_the_heap(allocation):
        graph = allocation.new(tfn.GraphDef)
        address = graph.mutable_versions().address()
        assert graph.release_versions().address() == address
"""


def run_pytest(folder, source, *options):
    """Each test's failure text, or None if it passed."""
    (folder / "test_planted.py").write_text(textwrap.dedent(source))
    command = [sys.executable, "-m", "pytest", "--junit-xml=report.xml", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    cases = ElementTree.parse(folder / "report.xml").findall(".//testcase")
    assert not [case for case in cases if case.find("error") is not None], done.stdout
    return {case.get("name"): case.findtext("failure") for case in cases}


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    return run_pytest(tmp_path_factory.mktemp("planted"), PLANTED, "-p", "pytest_tfnative")


def made_at(marker):
    lines = PLANTED.splitlines()
    line = next(index for index, text in enumerate(lines, 1) if text.endswith(f"# {marker}"))
    return f"made at test_planted.py:{line}"


def report(failure):
    return re.sub(r"at /.*/", "at ", failure).splitlines()


def test_tests_that_hold_nothing_pass(failures):
    assert failures["test_clean"] is None
    assert failures["test_closed_and_default_pointers_hold_nothing"] is None


def test_each_leak_is_listed_with_its_type_and_line(failures):
    assert report(failures["test_leaks_messages"]) == [
        "4 native objects leaked:",
        f"  NodeDef {made_at('messages')} (3 times)",
        f"  OpDef {made_at('copy')}",
    ]
    assert report(failures["test_leaks_other_kinds"])[1:] == [
        f"  view {made_at('view')}",
        f"  Arena {made_at('arena')}",
        f"  TensorProto {made_at('sequence')}",
        f"  NodeDef.Builder {made_at('builder')}",
    ]
    assert report(failures["test_leaks_on_a_thread"])[1:] == [f"  ApiDef {made_at('thread')}"]


def test_a_leak_is_found_when_the_count_does_not_grow(failures):
    assert f"  GraphDef {made_at('exchange')}" in report(
        failures["test_leaks_while_freeing_as_many"]
    )


def test_a_leaked_c_handle_is_found(failures):
    assert "1 native object leaked:\n  Arena made at" in failures["test_leaks_a_handle"]
    assert (
        "1 native object leaked:\n  GraphDef made at" in failures["test_leaks_a_share_of_a_fixture"]
    )


def test_sound_use_of_views_gets_no_report(failures):
    assert failures["test_sound_use_of_views[heap]"] is None
    assert failures["test_sound_use_of_views[arena]"] is None


def test_an_overrun_names_the_line_in_python_that_made_the_array(failures):
    place = made_at("array").removeprefix("made at ")
    line = "3 bytes, written past the end, through the span from"
    assert re.search(f"{line} .*/{place}$", failures["test_overruns_an_array"])


def test_a_test_s_own_failure_is_not_hidden(failures):
    assert "its own reason" in failures["test_fails_by_itself"]
    assert "leaked" not in failures["test_fails_by_itself"]


def test_allocation_finds_code_that_works_only_on_the_heap(failures):
    assert failures["test_place[heap]"] is failures["test_place[arena]"] is None
    assert failures["test_assumes_the_heap[heap]"] is None
    assert "release_versions" in failures["test_assumes_the_heap[arena]"]


UNUSED = """
    import sys

    def test_unused():
        assert "pytest_tfnative" in sys.modules
        assert not {"tfnative", "_tfnative", "cffi"} & set(sys.modules)
"""


def test_the_plugin_imports_nothing_when_unused(tmp_path):
    assert run_pytest(tmp_path, UNUSED, "-p", "pytest_tfnative") == {"test_unused": None}


@needs(INSTALLED, "tfnative installed by pip")
@pytest.mark.no_asan("pip does not install a sanitizer build")
def test_the_plugin_registers_itself(tmp_path):
    assert run_pytest(tmp_path, UNUSED) == {"test_unused": None}
