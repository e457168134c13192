"""An interrupt, and a refusal of memory, at each point of every kind of call."""

import json

import pytest

from support.every_call import CALLS
from support.faults import Interruption, run_refusing
from support.sweep import sweep

NEED_NO_MEMORY = {
    "as_numpy",
    "clear",
    "compare",
    "delete_extended_slice",
    "from_handle",
    "reflection",
    "remove",
    "reverse",
}
# These call only accessors that run in C, inside which no signal handler can run.
UNINTERRUPTIBLE = {
    "add_child",
    "arrow_columns",
    "children",
    "get_strings",
    "load_as_c_does",
    "map_as_c_does",
    "mutable_child",
    "mutable_oneof_child",
    "parse_chunks",
    "set_oneof_string",
    "set_payload",
    "set_string",
    "walk",
}


@pytest.mark.parametrize("name", CALLS)
def test_an_interrupt_leaves_all_or_nothing(name, tmp_path):
    points = sweep(name, Interruption, on_arena=False, folder=tmp_path)
    assert points > 0 or name in UNINTERRUPTIBLE


@pytest.fixture(scope="module")
def refusals(refuser):
    return json.loads(run_refusing(refuser, "sweep"))


@pytest.mark.linux
@pytest.mark.parametrize("name", CALLS)
def test_refused_memory_is_a_memory_error(name, refusals):
    assert refusals[name].startswith("survived")
    assert refusals[name] != "survived 0 refusals" or name in NEED_NO_MEMORY


@pytest.mark.linux
def test_refused_memory_on_loaded_types(refuser):
    names = ["parse", "aligned", "clone", "merge_from", "clear", "map_update", "from_json"]
    names += ["splice_bytes", "set_bytes_element"]
    outcomes = json.loads(run_refusing(refuser, "as_loaded", "sweep", *names))
    assert [name for name in names if not outcomes[name].startswith("survived")] == []


@pytest.mark.linux
def test_refused_memory_on_extensions(refuser):
    names = ["parse", "clone", "merge_from", "clear", "construct", "from_json", "from_text"]
    names += ["mutable_child", "add_child", "release", "set_allocated", "swap", "insert"]
    names += [
        "append_string",
        "extend_numbers",
        "extend_array",
        "extend_messages",
        "set_slice",
        "reflection",
    ]
    outcomes = json.loads(run_refusing(refuser, "as_extended", "sweep", *names))
    assert {
        name: outcomes[name] for name in names if not outcomes[name].startswith("survived")
    } == {}
