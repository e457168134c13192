import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfnative.records import FeatureListArray, RaggedArray

ROWS = st.lists(st.lists(st.integers(1, 9), max_size=4), max_size=6)


def ragged(rows, dtype=np.int64):
    values = np.array([value for row in rows for value in row], dtype)
    return RaggedArray(values, np.cumsum([0, *map(len, rows)]))


@given(ROWS, st.slices(8))
def test_a_slice_is_a_list_s(rows, part):
    found = ragged(rows)[part]
    assert found.tolist() == rows[part]
    assert (found.row_splits[0], found.row_splits[-1]) == (0, len(found.values))


def test_rows_by_integers_or_a_mask():
    array = ragged([[1], [], [2, 3]])
    assert array[[2, -3, 2]].tolist() == [[2, 3], [1], [2, 3]]
    assert array[array.row_lengths() > 0].tolist() == [[1], [2, 3]]
    assert np.shares_memory(array[1:].values, array.values)
    with pytest.raises(IndexError, match="3 rows"):
        array[[3]]
    with pytest.raises(TypeError, match="one index"):
        array[2, 0]


@given(ROWS, st.none() | st.integers(0, 5))
def test_padding(rows, width):
    found = ragged(rows).padded(-1, width=width)
    width = max(map(len, rows), default=0) if width is None else width
    assert found.shape == (len(rows), width)
    assert found.tolist() == [(row + [-1] * width)[:width] for row in rows]


def test_padding_is_zero_or_empty_by_default():
    assert ragged([[1.5], []], np.float32).padded().tolist() == [[1.5], [0]]
    words = ragged([[b"a\0"], []], object)
    assert words.padded().tolist() == [[b"a\0"], [b""]]
    assert words.padded("pad").tolist() == [[b"a\0"], [b"pad"]]


def test_a_filling_must_fit():
    with pytest.raises(ValueError, match="cannot pad int64"):
        ragged([[1], []]).padded(np.nan)
    with pytest.raises(ValueError, match="negative"):
        ragged([[1]]).padded(width=-1)


def test_steps_are_sliced_and_padded_too():
    steps = FeatureListArray(ragged([[1, 2], [], [3]]), np.array([0, 2, 2, 3]))
    assert steps[::-1].tolist() == [[[3]], [], [[1, 2], []]]
    assert type(steps[1:]) is FeatureListArray
    assert steps.padded().tolist() == [[[1, 2], [0, 0]], [[0, 0], [0, 0]], [[3, 0], [0, 0]]]
