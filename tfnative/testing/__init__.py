"""Checks for tests of pointer logic. The fixtures register themselves with pytest."""

from tfnative._core.publishing import publish_all as _publish_all
from tfnative.testing._allocation import Allocation
from tfnative.testing._assertions import (
    assert_equal,
    assert_no_copy,
    assert_same_object,
    assert_shares_memory,
)
from tfnative.testing._strategies import messages

__all__ = [
    "Allocation",
    "assert_equal",
    "assert_no_copy",
    "assert_same_object",
    "assert_shares_memory",
    "messages",
]
_publish_all(__name__)
