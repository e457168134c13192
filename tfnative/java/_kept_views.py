"""Lists and maps from a builder keep their values when it clears their field.

Java code counts on that: `old = b.getXList(); b.clearX(); b.addAllX(filter(old))`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from tfnative.java._collections import FieldView
from tfnative.java._registry import BUILT
from tfnative.java._snapshots import forget_snapshots

View = TypeVar("View", bound=FieldView)


def kept(view: View) -> View:
    owner = view._message
    if owner._handle_flags != BUILT:
        if not hasattr(owner, "_views"):
            owner._views = defaultdict(WeakValueDictionary)
        owner._views[view._field.number][id(view)] = view
    return view


def clear_keeping_views(builder: Any, number: int | None, clear: Callable[[], object]) -> None:
    """Run `clear`, which empties or replaces the field `number`, or with None all the fields."""
    by_field = getattr(builder, "_views", {})
    cleared = list(by_field.values()) if number is None else [by_field.get(number, {})]
    views = [view for held in cleared for view in held.values()]
    before = builder.buildPartial() if views else None
    clear()
    for view in views:
        view._message = before
        by_field[view._field.number].pop(id(view), None)
    forget_snapshots(builder, number)
