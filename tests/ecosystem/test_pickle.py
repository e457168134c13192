import itertools
import mmap
import multiprocessing
import pickle
import random

import numpy as np
import pytest

import tfnative as tfn
from support import address_of, lies_within, needs_module, run_python
from support.payloads import random_attr
from tfnative._pickling import restore
from tfnative.testing import assert_no_copy

BIG = np.arange(2**16, dtype=np.float32)


def test_big_tensors_go_out_of_band_without_a_copy():
    response, buffers = tfn.RunCallableResponse(fetch=[BIG, BIG[:9], BIG + 1]), []
    stream = pickle.dumps(response, 5, buffer_callback=buffers.append)
    assert len(stream) < 1000
    assert [address_of(buffer) for buffer in buffers] == [
        address_of(tfn.as_numpy(response.fetch(index))) for index in (0, 2)
    ]
    received = [bytearray(buffer) for buffer in buffers]
    loaded = pickle.loads(stream, buffers=received)
    received[0][:] = bytes(BIG.nbytes)
    assert loaded == response == pickle.loads(pickle.dumps(response, 5))


def out_of_band(message):
    buffers = []
    return pickle.dumps(message, 5, buffer_callback=buffers.append), buffers


@pytest.mark.parametrize("carry", [lambda b: b, bytes, lambda b: memoryview(b"..." + b)[3:]])
@pytest.mark.parametrize("is_java", [False, True])
def test_loading_shares_buffers_that_nothing_can_write_to(carry, is_java):
    response = tfn.RunCallableResponse(fetch=[BIG, BIG[:9], BIG + 1])
    message = tfn.java.builder_of(response).build() if is_java else response
    stream, buffers = out_of_band(message)
    received = list(map(carry, buffers))
    with assert_no_copy():
        loaded = pickle.loads(stream, buffers=received)
        tensors = loaded.getFetchList() if is_java else loaded.fetch()
        arrays = [tfn.as_numpy(tensors[index]) for index in (0, 2)]
    assert loaded == message
    assert all(map(lies_within, arrays, received))


def test_loading_copies_a_buffer_that_only_looks_read_only(tmp_path):
    stream, (buffer,) = out_of_band(tfn.RunCallableResponse(fetch=[BIG]))
    memory, array = bytearray(buffer), np.frombuffer(buffer, np.uint8).copy()
    array.flags.writeable = False
    (path := tmp_path / "buffer").write_bytes(buffer)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapping:
        for given in memory, memoryview(memory).toreadonly(), array, mapping:
            with pytest.raises(AssertionError, match=f"^{BIG.nbytes} payload"), assert_no_copy():
                loaded = tfn.as_numpy(pickle.loads(stream, buffers=[given]).fetch(0))
            assert not lies_within(loaded, given) and address_of(loaded) % 64 == 0
    assert np.array_equal(loaded, BIG)


def test_a_loaded_message_never_changes_with_its_source():
    source, aliased = tfn.RunCallableResponse(fetch=[BIG, {}, {}]), BIG.copy()
    tfn.set_numpy(source.mutable_fetch(1), aliased, alias=True)
    allocated = tfn.allocate(source.mutable_fetch(2), BIG.shape, BIG.dtype)
    allocated[:] = BIG
    stream, buffers = out_of_band(source)
    loaded = pickle.loads(stream, buffers=buffers)
    del buffers
    aliased[:] = allocated[:] = tfn.as_numpy(source.mutable_fetch(0), writable=True)[:] = -1
    assert loaded == tfn.RunCallableResponse(fetch=[BIG] * 3)


def test_round_trips_build_no_chain():
    response, before = tfn.RunCallableResponse(fetch=[BIG]), tfn.live_objects()
    for _ in range(100):
        stream, buffers = out_of_band(response)
        response = pickle.loads(stream, buffers=buffers)
    del buffers
    assert tfn.live_objects() == before


def test_the_bytes_may_be_cut_anywhere():
    choices = random.Random(0)
    for _ in range(300):
        message = tfn.AttrValue(**random_attr(choices, depth=2))
        data = tfn.serialize(message)
        near = [choices.randrange(40) for _ in range(3)]
        cuts = sorted([0, len(data), *near, *(choices.randrange(len(data) + 1) for _ in range(3))])
        parts = [choices.choice([bytes, bytearray])(data[a:b]) for a, b in itertools.pairwise(cuts)]
        assert restore("tensorflow.AttrValue", *parts) == message
    assert restore("tensorflow.AttrValue") == tfn.AttrValue()


def test_a_lost_or_short_buffer_is_an_error():
    stream, (buffer,) = out_of_band(tfn.RunCallableResponse(fetch=[BIG]))
    with pytest.raises(tfn.DecodeError, match=r"truncated.*fetch\[0\].tensor_content"):
        pickle.loads(stream, buffers=[bytes(buffer)[:-1]])


def test_a_stored_pickle_opens():
    # The format is promised: this function, a type's name, and wire bytes in any number of parts.
    stored = b"ctfnative._pickling\nrestore\n(Vtensorflow.NodeDef\nC\x02\n\x01C\x01ntR."
    assert pickle.loads(stored) == tfn.NodeDef(name="n")
    assert b"ctfnative._pickling\nrestore\n" in pickle.dumps(tfn.NodeDef(), 0)


def test_multiprocessing():
    response = tfn.RunCallableResponse(fetch=[BIG])
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(tfn.RunCallableResponse, (response,)) == response


@pytest.mark.ecosystem
@needs_module("distributed")
def test_dask_sends_the_payload_as_its_own_frame():
    code = """
        import numpy as np, tfnative as tfn
        from distributed import Client, LocalCluster
        from distributed.protocol import serialize

        def double(response):
            return tfn.RunCallableResponse(fetch=[tfn.as_numpy(response.fetch(0)) * 2])

        array = np.arange(2**20, dtype=np.float32)
        response = tfn.RunCallableResponse(fetch=[array])
        payload = tfn.as_numpy(response.fetch(0))
        frames = serialize(response)[1]
        assert any(np.shares_memory(np.frombuffer(frame, np.uint8), payload) for frame in frames)
        options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        with LocalCluster(n_workers=1, **options) as cluster, Client(cluster) as client:
            reply = client.submit(double, client.scatter(response, hash=False)).result(120)
        print(np.array_equal(tfn.as_numpy(reply.fetch(0)), array * 2))
    """
    assert run_python(code) == "True\n"


@pytest.mark.linux
@pytest.mark.ecosystem
@needs_module("ray")
def test_a_ray_task_reads_the_object_store():
    code = """
        import os, pathlib
        os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
        import numpy as np, ray, tempfile, tfnative as tfn

        def mapping_of(array):
            for line in open("/proc/self/maps"):
                start, end = (int(part, 16) for part in line.split()[0].split("-"))
                if start <= array.ctypes.data < end:
                    return line

        @ray.remote
        def double(response):
            array = tfn.as_numpy(response.fetch(0), aligned=True, copy=False)
            assert "plasma" in mapping_of(array), mapping_of(array)
            return tfn.RunCallableResponse(fetch=[array * 2])

        array = np.arange(2**20, dtype=np.float32)
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
            # Without this file, Ray asks each cloud's metadata server where it is running.
            os.environ["HOME"] = folder
            pathlib.Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
            ray.init(address="local", _node_ip_address="127.0.0.1", include_dashboard=False,
                     num_cpus=1, num_gpus=0, object_store_memory=80 << 20, _temp_dir=folder)
            try:
                stored = double.remote(ray.put(tfn.RunCallableResponse(fetch=[array])))
                with tfn.testing.assert_no_copy():
                    doubled = tfn.as_numpy(ray.get(stored, timeout=120).fetch(0))
                del stored
                for _ in range(40):  # which would evict it, were it not held
                    ray.put(array)
            finally:
                ray.shutdown()
        print("plasma" in mapping_of(doubled), np.array_equal(doubled, array * 2))
    """
    assert run_python(code).endswith("True True\n")
