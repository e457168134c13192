"""Lists and maps from a builder keep their values when it clears their field.

Java code counts on that: `old = b.getXList(); b.clearX(); b.addAllX(filter(old))`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from tfnative.java._collections import FieldView
from tfnative.java._registry import BUILT

View = TypeVar("View", bound=FieldView)


def kept(view: View) -> View:
    owner = view._message
    if owner._handle_flags != BUILT:
        if not hasattr(owner, "_views"):
            owner._views = WeakValueDictionary()
        owner._views[id(view)] = view
    return view


def clear_keeping_views(builder: Any, number: int | None, clear: Callable[[], object]) -> None:
    """Run `clear`, which empties or replaces the field `number`, or with None all the fields."""
    held = getattr(builder, "_views", None) or {}
    views = [view for view in held.values() if number in (None, view._field.number)]
    before = builder.build() if views else None
    clear()
    for view in views:
        view._message = before
        held.pop(id(view), None)
