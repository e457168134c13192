"""Whole jobs on a Python that has only what macOS gives it."""

import pytest

from support import run_module


@pytest.mark.parametrize("job", ["messages", "weights", "records", "numbers", "descriptors"])
def test_a_job_needs_nothing_that_only_linux_has(job, tmp_path):
    assert run_module("as_macos", job, tmp_path) == "done\n"
