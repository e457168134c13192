"""The argument that says what records hold: features of Examples, or a message class."""

from __future__ import annotations

from typing import Any

from tfnative._core import type_id_of
from tfnative._core.describe_value import described
from tfnative.records._features import Features, checked_features


def features_or_class(
    features: Any, cls: Any, user: str, *, takes_bytes: bool = False
) -> tuple[Features | None, Any]:
    """Give the checked features and the class, of which at most one is set.

    A class may be passed in the place of `features`.
    """
    if features is not None and cls is not None:
        raise TypeError(f"{user} takes `features` or `cls`, not both")
    if isinstance(features, type):
        features, cls = None, features
    elif hasattr(features, "_type_id"):
        raise TypeError(f"{user} takes features or a message class, not {described(features)}")
    if cls is not None and not (takes_bytes and cls is bytes):
        type_id_of(cls, user)
    return checked_features(features), cls
