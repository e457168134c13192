"""Tests of which all but the first should fail, and say why.

c++ -std=c++17 -g -shared -fPIC stage.cc -o libstage.so $(tfnative config --cflags --libs)
pytest check_stage.py
"""

import ctypes

import numpy as np
import pytest

import tfnative as tfn
from tfnative.testing import assert_no_copy


def run(name, response):
    stage = ctypes.CDLL("./libstage.so")[name]
    stage.argtypes, stage.restype = [ctypes.c_int64], ctypes.c_float
    return stage(tfn.interop.handle(response))


@pytest.fixture
def response():
    return tfn.RunCallableResponse(fetch=[np.ones(100, np.float32)])


def test_sound(response, no_native_leaks, no_freed_reads):
    with assert_no_copy():
        assert run("sound", response) == 100


def test_leaks(response, no_native_leaks):
    assert run("leaks", response) == 100


def test_copies(response):
    with assert_no_copy():
        assert run("copies", response) == 100


def test_remembers(response, no_freed_reads):
    assert run("remembers", response) == 100
    tfn.set_numpy(response.mutable_fetch(0), np.ones(100, np.float32))  # free
    assert run("remembers", response) == 100


def test_forgets_to_move(response):
    with assert_no_copy():
        assert run("forgets_to_move", response) == 100


def test_overruns(response, no_freed_reads):
    assert run("overruns", response) == 100


def test_writes_late(response, no_freed_reads):
    assert run("writes_late", response) == 100


def test_casts_const_away(response, no_freed_reads):
    assert run("casts_const_away", response) == 100


def test_releases_twice(response, no_native_leaks):
    assert run("releases_twice", response) == 100


def test_releases_the_callers(response, no_native_leaks):
    assert run("releases_the_callers", response) == 100
    assert response.fetch_size() == 1
