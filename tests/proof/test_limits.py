"""Every limit is refused by name, under a cap on memory and CPU time."""

import json
import re

import pytest

from support import capped, run_module


@pytest.fixture(scope="module")
def outcomes():
    return json.loads(run_module("capped"))


def marked(name):
    no_asan = pytest.mark.no_asan("it reserves its address space at the start")
    return pytest.param(name, marks=[no_asan] * capped.needs_the_memory_cap(name))


@pytest.mark.parametrize("name", [marked(name) for name in capped.CASES])
@pytest.mark.linux
def test_limit(name, outcomes):
    _, error, words = capped.CASES[name]
    assert re.match(f"{error}: .*({words})", outcomes[name], re.DOTALL), outcomes[name]
