"""Replaces each `:::` line of the reference with the signatures and docstrings that it names."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import Enum

from tools.site import api, signatures
from tools.site.api import Entry, Member
from tools.site.links import relative

_EXAMPLE = re.compile(r"^ *>>> .*(\n.+)*", re.MULTILINE)


def _prose(docstring: str) -> str:
    return _EXAMPLE.sub(lambda example: f"\n```pycon\n{example[0]}\n```", docstring)


def _code_list(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _annotated(cls: type) -> list[str]:
    """List the public attributes that a class declares for its instances."""
    names = [name for base in reversed(cls.__mro__) for name in inspect.get_annotations(base)]
    return [name for name in names if name[0] != "_"]


def _is_alias(entry: Entry) -> bool:
    return inspect.isclass(entry.value) and not entry.path.endswith(f".{entry.value.__name__}")


def _users_construct(entry: Entry) -> bool:
    cls = entry.value
    makers = (vars(base).get(name) for base in cls.__mro__ for name in ("__new__", "__init__"))
    if not entry.is_exported or issubclass(cls, Enum | BaseException):
        return False
    if not any(inspect.isfunction(getattr(one, "__func__", one)) for one in makers):
        return False
    # A constructor takes `*arguments` only to refuse them.
    return not any(
        name[0] == "_" or name == "arguments" for name in inspect.signature(cls).parameters
    )


class Reference:
    def __init__(self, pages: Mapping[str, str]) -> None:
        """`pages` has the text of each page, by its place on the site."""
        self._paths: set[str] = set()
        self._homes: dict[int, tuple[str, Entry]] = {}  # by the id of a function or a class
        for place, text in pages.items():
            for directive in api.DIRECTIVE.finditer(text):
                for entry in api.entries_of(directive):
                    self._paths.add(entry.path)
                    if not _is_alias(entry):
                        self._homes[id(entry.value)] = place, entry

    def missing_names(self) -> list[str]:
        return [path for path in api.public_paths() if path not in self._paths]

    def filled_in(self, text: str, place: str) -> str:
        def expansion(directive: re.Match[str]) -> str:
            entries = api.entries_of(directive)
            return "\n\n".join(part for entry in entries for part in self._entry(entry, place))

        return api.DIRECTIVE.sub(expansion, text)

    def _link(self, value: object, place: str, member: str = "") -> str:
        page, entry = self._homes[id(value)]
        anchor = f"{entry.path}.{member}" if member else entry.path
        return f"[`{member or entry.title}`]({relative(page, place)}#{anchor})"

    def _entry(self, entry: Entry, place: str) -> Iterator[str]:
        value, name = entry.value, entry.path.rpartition(".")[2]
        yield f"## `{entry.title}` {{#{entry.path}}}"
        if self._homes.setdefault(id(value), (place, entry))[1].path != entry.path:
            yield f"This is another name for {self._link(value, place)}."
        elif api.is_constant(value):
            yield f"```python\n{name} = {value!r}\n```"
        else:
            if not inspect.isclass(value) or _users_construct(entry):
                yield signatures.code_block(name, value)
            yield _prose(inspect.cleandoc(value.__doc__ or ""))
            if inspect.isclass(value):
                yield from self._class_body(entry, place)

    def _documented_base(self, cls: type, member: Member) -> type | None:
        """Give the furthest base class whose own entry has this member, if there is one."""
        bases = [base for base in cls.__mro__[1:] if id(base) in self._homes]
        return next((base for base in reversed(bases) if issubclass(base, member.owner)), None)

    def _class_body(self, entry: Entry, place: str) -> Iterator[str]:
        cls = entry.value
        inherited: dict[type, list[Member]] = defaultdict(list)
        constants, fields, own = [], _annotated(cls), []
        for member in api.members_of(cls):
            if base := self._documented_base(cls, member):
                inherited[base].append(member)
            elif api.is_field(cls, member.name):
                fields.append(member.name)
            elif api.is_constant(member.value):
                constants.append(member.name)
            else:
                own.append(member)
        if issubclass(cls, Enum):
            constants = list(cls.__members__)
        if issubclass(cls, BaseException):
            bases = [
                self._link(one, place) if api.is_ours(one) else f"`{one.__name__}`"
                for one in cls.__bases__
            ]
            yield f"It is a subclass of {' and '.join(bases)}."
        if fields:
            yield f"**Attributes:** {_code_list(list(dict.fromkeys(fields)))}"
        if constants := [name for name in constants if name not in fields]:
            yield f"**Constants:** {_code_list(constants)}"
        for base, members in inherited.items():
            names = (self._member_link(base, member, place) for member in members)
            yield f'??? inherited "Inherited from {self._link(base, place)}"'
            yield f"    {', '.join(names)}"
        # A nested class starts a new section, so it comes after the methods.
        for member in sorted(own, key=lambda member: inspect.isclass(member.value)):
            yield from self._member(entry, member, place)

    def _member_link(self, base: type, member: Member, place: str) -> str:
        if api.is_constant(member.value) or api.is_field(base, member.name):
            return f"`{member.name}`"
        return self._link(base, place, member.name)

    def _member(self, entry: Entry, member: Member, place: str) -> Iterator[str]:
        name, path = member.name, f"{entry.path}.{member.name}"
        if inspect.isclass(member.value):
            yield from self._entry(Entry(path, f"{entry.title}.{name}", member.value, False), place)
            return
        yield f"### `{name}` {{#{path}}}"
        if callable(member.value):
            yield signatures.code_block(name, member.value)
        else:
            yield "*Property.*"
        yield _prose(api.docstring_of(entry.value, name))
