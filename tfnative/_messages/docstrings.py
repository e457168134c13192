"""The docstrings of accessors: what each does, what it copies, and its field's declaration."""

from __future__ import annotations

import textwrap

from tfnative._schema import info as schema
from tfnative._schema.info import MAP, REPEATED, FieldInfo

_SHARES = "It copies nothing, pins nothing and makes no pointer stale."
_COPIES_OUT = "It copies the value, pins nothing and makes no pointer stale."
_REFUSED_IF_PINNED = "It raises BufferError while a view pins the field."
_COPIES_IN = f"It copies the value in. {_REFUSED_IF_PINNED}"
_ENDS = "It copies nothing, and pointers to the field's messages go stale."
_RELEASE_STRING = (
    f"Clear the field, and give a BytePointer to a copy of its bytes. {_REFUSED_IF_PINNED}"
)
_SET_STRING = f"Set the field, or clear it if given None. {_COPIES_IN}"
_VIEW = "`np.asarray` of a sequence of numbers pins the field while the array lives."

_BY_ROLE = {
    "get": f"Give the field's value, or its default. {_COPIES_OUT}",
    "set": f"Set the field. {_COPIES_IN}",
    "has": f"Say whether the field is set. {_SHARES}",
    "clear": f"Clear the field. {_ENDS} {_REFUSED_IF_PINNED}",
    "size": f"Count the field's elements. {_SHARES}",
    "get_child": f"Give a const pointer to the message, or to a default one. {_SHARES}",
    "mutable_child": (
        "Give a pointer that can change the message, which is made if it is not set. "
        "It copies nothing and pins nothing."
    ),
    "release": (
        "Take the message out and give it, or None. On the heap it copies nothing, and pointers "
        "follow the message. On an arena it gives a copy, and they go stale."
    ),
    "unsafe_release": (
        "Take the message out and give it, or None. It copies nothing, so the message stays on its "
        "arena, and pointers follow it."
    ),
    "set_allocated": (
        "Move a top-level message in, or clear the field if given None. It copies only from "
        "another arena or the heap to an arena, or back. Pointers to the old message go stale."
    ),
    "unsafe_set_allocated": (
        "Move a top-level message in, or clear the field if given None. It copies nothing, and "
        "raises OwnershipError where it would have to. Pointers to the old message go stale."
    ),
    "mutable_string": (
        "Give a BytePointer into the field. It copies nothing and pins nothing, but each write "
        "through it sets the whole value."
    ),
    "release_string": _RELEASE_STRING,
    "unsafe_release_string": _RELEASE_STRING,
    "set_allocated_string": _SET_STRING,
    "unsafe_set_allocated_string": _SET_STRING,
    "get_scalars": (
        "Give a live, read-only sequence, which copies nothing; or a copy of the element at an "
        f"index. {_VIEW}"
    ),
    "mutable_scalars": f"Give a live list, which copies nothing. {_VIEW}",
    "set_element": f"Replace the element at an index. {_COPIES_IN}",
    "add_scalar": f"Append an element. {_COPIES_IN}",
    "get_children": (
        f"Give a live, read-only sequence, or a const pointer to the element at an index. {_SHARES}"
    ),
    "mutable_children": f"Give a live list, or a pointer to the element at an index. {_SHARES}",
    "add_child": f"Append an empty message, and give a pointer to it. {_SHARES}",
    "get_map": f"Give a live, read-only mapping, in the order of its keys. {_SHARES}",
    "mutable_map": f"Give a live dict, in the order of its keys. {_SHARES}",
    "case": f"Say which member of the oneof is set. {_SHARES}",
    "clear_oneof": f"Clear the member that is set. {_ENDS} {_REFUSED_IF_PINNED}",
}
_OF_STRINGS = {
    "set": "With a size, it takes only that many bytes.",
    "set_element": "With a size, it takes only that many bytes.",
    "add_scalar": (
        "With a size, it takes only that many bytes. With no value, it appends an empty string and "
        "gives a BytePointer into it."
    ),
    "mutable_scalars": "With an index, it gives a BytePointer into whichever element is there.",
}
_SELECTING = ("set", "mutable_child", "mutable_string", "unsafe_set")


def declaration(field: FieldInfo) -> str:
    """The field as a .proto file has it."""
    key_of = {"message": schema.type_key, "enum": schema.enum_key}.get(field.value_type)
    kind = field.value_type if key_of is None else schema.plain(key_of(field.value_id))
    if field.cardinality == MAP:
        kind = f"map<{field.key_type}, {kind}>"
    elif field.cardinality == REPEATED:
        kind = f"repeated {kind}"
    elif field.is_required:
        kind = f"required {kind}"
    return f"{kind} {field.name} = {field.number}"


def docstring(sentences: list[str], role: str, field: FieldInfo) -> str:
    if role in ("case", "clear_oneof"):
        subject = f"The oneof is `{field.oneof}`, whose first field is `{declaration(field)}`."
    else:
        within = f", in the oneof `{field.oneof}`" if field.oneof else ""
        subject = f"The field is `{declaration(field)}`{within}."
    summary, _, details = " ".join(filter(None, sentences)).partition(". ")
    return f"{summary}.\n\n{subject}\n{textwrap.fill(details, 88)}"


def pointer_doc(role: str, field: FieldInfo) -> str:
    sentences = [_BY_ROLE[role]]
    if field.value_type in ("string", "bytes"):
        sentences = [sentences[0].removesuffix(f" {_VIEW}"), _OF_STRINGS.get(role, "")]
        if role in ("get", "get_scalars"):
            sentences.append("`tfn.view` reads it with no copy.")
    if field.oneof and role.startswith(_SELECTING):
        sentences.append(
            "Pointers into the oneof's other members go stale, and a view of one makes it raise "
            "BufferError."
        )
    if field.is_shared and _REFUSED_IF_PINNED in sentences[0]:
        sentences.append("A read-only view holds the old bytes, and pins nothing.")
    return docstring(sentences, role, field)
