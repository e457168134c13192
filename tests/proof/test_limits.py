"""Every limit is refused by name, under a cap on memory and CPU time."""

import json
import re

import pytest

from support import capped, run_python


@pytest.fixture(scope="module")
def outcomes():
    script = "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"
    return json.loads(run_python(script, capped.__file__))


@pytest.mark.parametrize("name", capped.CASES)
def test_limit(name, outcomes):
    _, error, words = capped.CASES[name]
    assert re.match(f"{error}: .*({words})", outcomes[name], re.DOTALL), outcomes[name]
