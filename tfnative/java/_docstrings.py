"""The docstrings of Java's accessors."""

from __future__ import annotations

from tfnative._messages.docstrings import docstring
from tfnative._schema.info import FieldInfo
from tfnative.java._naming import Form

# By role: what it does, and whether values go out or in, or are removed.
_BY_ROLE = {
    "get": ("Give the field's value, or its default.", "out"),
    "set": ("Set the field.", "in replaces"),
    "has": ("Say whether the field is set.", ""),
    "clear": ("Clear the field.", "replaces"),
    "merge": ("Merge a message into the field.", "in replaces"),
    "count": ("Count the field's elements.", ""),
    "get_element": ("Give the element at an index.", "out"),
    "get_list": ("Give a read-only list, which reads each element when it is asked for.", "out"),
    "set_element": ("Replace the element at an index.", "in replaces"),
    "add": ("Append an element.", "in"),
    "add_or_insert": ("Append a message, or insert one at an index.", "in"),
    "add_all": ("Append all the values or, if one is refused, none.", "in"),
    "add_builder": ("Append an empty message, or insert one at an index.", "out"),
    "remove": ("Remove the element at an index.", "replaces"),
    "contains": ("Say whether the map has a key.", ""),
    "get_map": ("Give a read-only map, which reads each value when it is asked for.", "out"),
    "get_or_default": ("Give a key's value, or the default if the map lacks the key.", "out"),
    "get_or_throw": ("Give a key's value, or raise KeyError.", "out"),
    "mutable_map": ("Give a live map that can be changed.", "out in"),
    "put": ("Set a key's value.", "in replaces"),
    "put_all": ("Set all the entries or, if one is refused, none.", "in replaces"),
    "erase": ("Remove a key, if the map has it.", "replaces"),
    "case": ("Say which member of the oneof is set.", ""),
    "clear_oneof": ("Clear the member that is set.", "replaces"),
}
_MESSAGE_OUT = {
    "plain": "A built message copies nothing, and a builder copies the child but for its payloads.",
    "builder": "It gives the child's builder, and copies nothing.",
    "either": "It gives the child's builder if one is held. Else it copies as its plain form does.",
}
_FORMS = {"bytes": "The string is a ByteString here.", "number": "The enum is its number here."}


def _going_out(form: Form, field: FieldInfo) -> str:
    if field.value_type == "message":
        return _MESSAGE_OUT[form]
    return (
        "It copies a value, unless that is a shared payload."
        if field.is_shared
        else "It copies a value."
    )


def java_doc(form: Form, role: str, field: FieldInfo) -> str:
    summary, flow = _BY_ROLE[role]
    if (role, form) == ("get", "builder"):
        summary = "Give a builder of the message, which is made if it is not set."
    sentences = [summary, _FORMS.get(form, "")]
    if "out" in flow:
        sentences.append(_going_out(form, field))
    if "in" in flow:
        sentences.append("It copies what it is given, but may share payloads.")
    if "out" not in flow and "in" not in flow:
        sentences.append("It copies nothing.")
    selects = field.oneof and (form == "builder" or "in" in flow)
    if "replaces" in flow or selects:
        sentences.append(
            "Pointers into what it replaces go stale, and child builders there keep a copy. "
            "It raises BufferError while a view pins that."
        )
    else:
        sentences.append("It pins nothing and makes no pointer stale.")
        if "in" in flow and field.value_type != "message":
            sentences.append("It raises BufferError while a view pins the field.")
    return docstring(sentences, role, field)
