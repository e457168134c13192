"""Every limit is refused by name, under a cap on memory and CPU time."""

import json
import re

import pytest

from support import capped, run_module


@pytest.fixture(scope="module")
def outcomes():
    return json.loads(run_module("capped"))


@pytest.mark.parametrize("name", capped.CASES)
def test_limit(name, outcomes):
    _, error, words = capped.CASES[name]
    assert re.match(f"{error}: .*({words})", outcomes[name], re.DOTALL), outcomes[name]
