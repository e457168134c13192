"""What a release stored, in tests/data/stored, opens whole in every later release."""

import pickle
import pkgutil
from pathlib import Path

import numpy as np
import pytest

import tfnative as tfn
from support import DATA, run_python, stored

pytestmark = pytest.mark.filterwarnings("ignore:numpy.core:DeprecationWarning")

VERSIONS = sorted((DATA / "stored").iterdir())


def pickles(*names):
    paths = [path for folder in VERSIONS for n in names for path in folder.glob(f"{n}.*.pickle")]
    assert paths, f"no pickle of {names} is stored"
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.name}")


def opened(path):
    """What the file holds, and the same value as it is made today."""
    return pickle.loads(path.read_bytes()), stored.PICKLED[path.name.partition(".")[0]]()


@pickles("pointer_messages", "big_messages", "java_values", "enums")
def test_messages_and_enums(path):
    found, expected = opened(path)
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))


@pickles("java_builder")
def test_a_builder(path):
    found, expected = opened(path)
    assert found.setOp("NoOp").build() == expected.setOp("NoOp").build()


@pickles("features")
def test_features(path):
    found, expected = opened(path)
    assert found == expected


@pickles("batch")
def test_a_batch(path):
    batch, _ = opened(path)
    assert batch["label"].tolist() == [2, 0, 1]
    assert batch["weight"].tolist() == [[0.5, 0.5]] * 3
    assert batch["words"].tolist() == [[b"a\0", b"a\0"], [], [b"a\0"]]


@pickles("scalars")
def test_scalars(path):
    found, _ = opened(path)
    assert type(found["a"]) is tfn.records.Scalars
    assert np.array(found["a"]).tolist() == [[4], [2], [0.5]]


@pickles("errors")
def test_errors(path):
    for found, expected in zip(*opened(path), strict=True):
        assert (type(found), vars(found)) == (type(expected), vars(expected))
        assert str(found) == "the cause" or "record 2 at byte 35" in str(found)


@pickles("descriptors")
def test_descriptors(path):
    found, expected = opened(path)
    assert list(map(repr, found)) == list(map(repr, expected))
    assert found[2].containing_type().field(1).number() == expected[2].number()
    assert found[7].getMessageType().getFullName() == "tensorflow.NodeDef.AttrEntry"
    assert found[9].getNumber() == 1


@pickles("callables")
def test_functions_and_classes(path):
    for name, found in opened(path)[0].items():
        assert found is pkgutil.resolve_name(name)


def test_the_private_names_that_release_0_2_pickled_still_lead_to_the_public_ones():
    rows = Path(__file__).with_name("pickled_names.txt").read_text().splitlines()
    for private, public in map(str.split, rows):
        stored_pickle = "c{}\n{}\n.".format(*private.split(":")).encode()
        assert pickle.loads(stored_pickle) is pkgutil.resolve_name(public), private


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_each_pickle_opens_before_tfnative_is_imported(folder):
    code = """
        import os, pickle, sys
        for path in sys.argv[1:]:
            if os.fork() == 0:
                with open(path, "rb") as file:
                    pickle.load(file)
                os._exit(0)
            assert os.wait()[1] == 0, path
    """
    run_python(code, *folder.glob("*.pickle"))


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_message_and_record_files(folder):
    for name in stored.MESSAGE_FILES:
        assert tfn.load(folder / name) == stored.response()
    for name in stored.RECORD_FILES:
        assert list(tfn.records.read(folder / name)) == stored.RECORDS


@pytest.mark.parametrize("name", stored.PICKLED)
def test_todays_values_pickle_too(name):
    value = stored.PICKLED[name]()
    copy = pickle.loads(pickle.dumps(value))
    assert copy == value if name == "java_values" else repr(copy) == repr(value)
