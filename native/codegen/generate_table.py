"""Write the typed table: what the shim needs from generated classes and reflection cannot give.

Usage: generate_table.py OUTPUT.cc PROTO_ROOT FILE.proto...

Only names are read from the .proto files; the C++ templates in typed_table.h deduce the types.
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

# libprotobuf compiles these itself, and a host may not ship their .proto files.
WELL_KNOWN = {
    "google/protobuf/any.proto": ["Any"],
    "google/protobuf/duration.proto": ["Duration"],
    "google/protobuf/empty.proto": ["Empty"],
    "google/protobuf/timestamp.proto": ["Timestamp"],
    "google/protobuf/wrappers.proto": [
        f"{name}Value"
        for name in ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String")
    ]
    + ["BytesValue"],
}


@dataclass
class Definition:
    package: str
    path: list[str]
    containers: list[tuple[str, str]] = field(default_factory=list)

    @property
    def full_name(self) -> str:
        return ".".join([self.package, *self.path])

    @property
    def cpp_name(self) -> str:
        return f"::{self.package.replace('.', '::')}::{'_'.join(self.path)}"


@dataclass
class Schema:
    files: set[str] = field(default_factory=set)
    messages: list[Definition] = field(default_factory=list)
    enums: list[Definition] = field(default_factory=list)

    def add_well_known(self, name: str) -> None:
        if name in WELL_KNOWN and name not in self.files:
            self.files.add(name)
            self.messages += [Definition("google.protobuf", [item]) for item in WELL_KNOWN[name]]

    def add(self, name: str, text: str) -> None:
        self.files.add(name)
        comments = r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/'
        text = re.sub(comments, lambda match: match[1] or " ", text, flags=re.DOTALL)
        for imported in re.findall(r'import\s+(?:public\s+)?"([^"]+)"', text):
            self.add_well_known(imported)
        package = ""
        scopes: list[Definition | None] = []
        for statement, end in re.findall(r"([^;{}]*)([;{}])", re.sub(r'"[^"]*"', '""', text)):
            words = statement.split()
            outer = next((scope for scope in reversed(scopes) if scope), Definition(package, []))
            if end == "}":
                scopes.pop()
            elif end == "{" and words[0] in ("message", "enum"):
                scopes.append(definition := Definition(package, [*outer.path, words[1]]))
                (self.messages if words[0] == "message" else self.enums).append(definition)
            elif end == "{":
                scopes.append(None)
            elif words[:1] == ["package"]:
                package = words[1]
            elif match := re.match(
                r"\s*(?:map\s*<.*>|repeated\s+\S+)\s*(\w+)\s*=\s*(\d+)", statement
            ):
                outer.containers.append((match[1].lower(), match[2]))


def table_source(schema: Schema) -> str:
    lines = ['#include "typed_table.h"']
    lines += [f'#include "{name.removesuffix(".proto")}.pb.h"' for name in sorted(schema.files)]
    lines += ["namespace tfn {", "namespace {"]
    rows = []
    for index, message in enumerate(sorted(schema.messages, key=lambda item: item.full_name)):
        cls = message.cpp_name
        fields = "".join(
            f"TFN_TYPED_FIELD({cls}, {name}, {number}), " for name, number in message.containers
        )
        lines.append(f"constexpr TypedField kFields{index}[] = {{{fields}{{}}}};")
        rows.append(f'TypedClassFor<{cls}>("{message.full_name}", kFields{index}),')
    lines += [
        "constexpr TypedClass kClasses[] = {",
        *rows,
        "};",
        "constexpr TypedEnum kEnums[] = {",
    ]
    lines += [
        f'{{"{enum.full_name}", &{enum.cpp_name}_descriptor}},'
        for enum in sorted(schema.enums, key=lambda item: item.full_name)
    ]
    lines += [
        "};",
        "}  // namespace",
        "absl::Span<const TypedClass> TypedClasses() { return kClasses; }",
        "absl::Span<const TypedEnum> TypedEnums() { return kEnums; }",
        "}  // namespace tfn",
    ]
    return "\n".join(lines) + "\n"


def main(output: str, root: str, *names: str) -> None:
    schema = Schema()
    for name in names:
        schema.add(name, (Path(root) / name).read_text(encoding="utf-8"))
    Path(output).write_text(table_source(schema), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
