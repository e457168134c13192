import multiprocessing
import pickle

import numpy as np

import tfnative as tfn
from support import address_of, needs_module, run_python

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


def test_a_stored_pickle_opens():
    # The format is promised: this function, a type's name, and wire bytes in any number of parts.
    stored = b"ctfnative._pickling\nrestore\n(Vtensorflow.NodeDef\nC\x02\n\x01C\x01ntR."
    assert pickle.loads(stored) == tfn.NodeDef(name="n")
    assert b"ctfnative._pickling\nrestore\n" in pickle.dumps(tfn.NodeDef(), 0)


def test_multiprocessing():
    response = tfn.RunCallableResponse(fetch=[BIG])
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(tfn.RunCallableResponse, (response,)) == response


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
