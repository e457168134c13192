"""What the stubs of the pointer classes and of the Java API share."""

from collections.abc import Iterable

from tfnative._schema import info as schema

HEADER = "# Written from the schema when tfnative is built."
SCALARS = {"double": "float", "float": "float", "bool": "bool", "string": "str", "bytes": "bytes"}


def packages() -> list[str]:
    return sorted({schema.package_of(name) for name in schema.type_names() + schema.enum_names()})


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else line for line in lines]


def scalar_type(proto_type: str) -> str:
    return f"builtins.{SCALARS.get(proto_type, 'int')}"


def taken_type(proto_type: str) -> str:
    """Give the annotation of a scalar argument, which also allows NumPy's scalars."""
    integer = "numpy.integer[typing.Any]"
    more = {
        "float": f" | numpy.floating[typing.Any] | {integer}",
        "bool": " | numpy.bool_",
        "int": f" | {integer}",
    }
    return scalar_type(proto_type) + more.get(SCALARS.get(proto_type, "int"), "")


def value_name(field: schema.FieldInfo) -> str:
    """The key of the message or enum that a field holds."""
    return (schema.type_key if field.value_type == "message" else schema.enum_key)(field.value_id)


def enum_stub(name: str, values: dict[str, int]) -> list[str]:
    hiding = "  # type: ignore[assignment, unused-ignore]"
    members = (f"{one} = {number}{hiding * hasattr(int, one)}" for one, number in values.items())
    return [f"class {name}(enum.IntEnum):", *indented(members)]


def method_stub(name: str, signatures: list[str]) -> list[str]:
    """A method's overloads, from signatures without `self`."""
    lines = []
    for signature in signatures:
        if len(signatures) > 1:
            lines.append("@typing.overload")
        lines.append(f"def {name}(self, {signature[1:]}: ...".replace(", )", ")"))
    return lines


def has_mark(mark: str, path: str) -> bool:
    """Whether a file starts with our line. A formatter or a licence may have put others before."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return mark in file.read(4096).splitlines()
