"""A variable's three names: its key, its readable name, and its key in an .npz file."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from tfnative._errors import NameClashError
from tfnative.checkpoints._source import Damage, key_bytes, parsed

if TYPE_CHECKING:
    from numpy.typing import NDArray

OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"
LENGTHS = ".lengths"  # after an .npz key: the true lengths of its strings
_LONGEST_STEM = 200
_MOST_LISTED = 8


def names_in_graph(packed: NDArray[Any]) -> dict[str, str]:
    """Give the readable names in an object graph, by key. A variable with no name has its key."""
    if packed.dtype != object or packed.size != 1:
        raise Damage("it is not one string")
    nodes = parsed(packed.item(), "TrackableObjectGraph").nodes()
    attributes = (one for node in nodes for one in node.attributes())
    return {one.checkpoint_key(): one.full_name() or one.checkpoint_key() for one in attributes}


def keys_by_name(names: Mapping[str, str]) -> dict[str, list[str]]:
    keys = defaultdict(list)
    for key, name in names.items():
        keys[name].append(key)
    return dict(keys)


def shared_name(path: str, name: str, keys: list[str]) -> NameClashError:
    listed = ", ".join(f"{key!r:.200}" for key in keys[:_MOST_LISTED])
    more = f" and {len(keys) - _MOST_LISTED:,} more" if len(keys) > _MOST_LISTED else ""
    return NameClashError(
        f"{path}: {name!r:.200} stands for {len(keys):,} variables; use a key: {listed}{more}"
    )


def _plain(name: str) -> str:
    stem = re.sub(r"[^A-Za-z0-9_]+", "_", name.removesuffix("]").removesuffix('"'))
    return stem[-_LONGEST_STEM:] or "tensor"


class Stems:
    """Gives out the keys of an .npz file, which are file names and must be safe to unzip."""

    def __init__(self, names: Mapping[str, str]) -> None:
        """Give the variables their stems first, in one order, so only their names decide them."""
        self._uses: dict[str, int] = {}
        self.by_key = {key: self.new(names[key]) for key in sorted(names, key=key_bytes)}

    def new(self, name: str) -> str:
        key = stem = _plain(name)
        while key.lower() in self._uses:  # some file systems ignore case
            self._uses[stem.lower()] += 1
            key = f"{stem}_{self._uses[stem.lower()]}"
        self._uses[key.lower()] = 1
        return key


class StemOwners:
    """Maps .npz keys back to variables, once NumPy's own save has dropped our notes."""

    def __init__(self, names: Mapping[str, str], given: Collection[str]) -> None:
        stems = Stems(names).by_key
        wanted = Counter(_plain(name).lower() for name in names.values())
        # Where names clash, the numbers depend on which variables were extracted. Only a file
        # that has all of them can be told.
        families = defaultdict(list)
        for key, stem in stems.items():
            if stem != _plain(names[key]) or wanted[stem.lower()] > 1:
                families[re.sub(r"(_\d+)+$", "", stem.lower())].append(key)
        self.keys = {stem: key for key, stem in stems.items()}
        self.doubtful: dict[str, list[str]] = {}
        for family in families.values():
            if not all(stems[key] in given for key in family):
                self.doubtful |= dict.fromkeys((stems[key] for key in family), family)
        for stem in self.doubtful:
            del self.keys[stem]


def keys_for(
    labels: Collection[str], names: Mapping[str, str], path: str, *, from_npz: bool = False
) -> dict[str, str]:
    """The variable that each label stands for. Those that stand for none are left out.

    `from_npz` says that a label may be an .npz key even where it is another variable's name.
    """
    if all(label in names for label in labels) and (not from_npz or len(labels) >= len(names)):
        return {label: label for label in labels}
    named, found = keys_by_name(names), {}
    # A file that has lost its object graph has only the keys to make its own from.
    tables = [StemOwners(names, labels), StemOwners({key: key for key in names}, labels)]
    for label in labels:
        by_stem = next((one.keys[label] for one in tables if label in one.keys), None)
        if by_stem is not None and (label not in names or label in tables[0].keys):
            found[label] = by_stem
        elif from_npz and label in tables[0].doubtful:
            raise shared_name(path, label, tables[0].doubtful[label])
        elif label in names:
            found[label] = label
        elif len(named.get(label, ())) == 1:
            found[label] = named[label][0]
        elif keys := named.get(label) or tables[0].doubtful.get(label):
            raise shared_name(path, label, keys)
    require_distinct(found.items(), path)
    return found


def require_distinct(pairs: Iterable[tuple[str, str]], path: str) -> None:
    """Raise if two labels stand for one key. `pairs` are labels with their keys."""
    first: dict[str, str] = {}
    for label, key in pairs:
        if first.setdefault(key, label) != label:
            raise NameClashError(
                f"{path}: {first[key]!r:.200} and {label!r:.200} are one variable, so one value "
                "would be lost; to change some variables, give only those to update()"
            )
