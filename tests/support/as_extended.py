"""As as_loaded, but the loaded types have their lists and child messages as extensions.

The bytes are the same, so the model holds. Usage: python -m support.as_extended long_run 10000
"""

import re
import runpy
import sys

import tfnative as tfn
from support import as_loaded, model
from tfnative import java
from tfnative._schema.info import REPEATED, TypeInfo

# By the type that each extends. NameAttrList gains two, as the model has few singular children.
EXTENSIONS = {
    "AttrValue.ListValue": ["s", "i", "f", "tensor", "func"],
    "NameAttrList": ["shape", "inner"],
    "NodeDef": ["input", "experimental_debug_info"],
    "GraphDef": ["node", "versions", "library"],
}
ADDED = "  .tensorflow.TensorShapeProto shape = 3;\n  .own.AttrValue inner = 4;\n"


def with_extensions(text):
    text = text.replace("message NameAttrList {\n", "message NameAttrList {\n" + ADDED)
    text = text.replace(" [packed = true]", "").replace(
        'syntax = "proto3";', 'edition = "2023"; option features.field_presence = IMPLICIT;'
    )
    for scope, names in EXTENSIONS.items():
        if (start := text.find(f"message {scope.rpartition('.')[2]} {{")) < 0:
            continue
        for name in names:
            line = re.compile(rf"^.* {name} = (\d+).*;$", re.MULTILINE).search(text, start)
            moved = f"extensions {line[1]}; extend .own.{scope} {{ {line[0]} }}"
            text = text[: line.start()] + moved + text[line.end() :]
    return text


def add_accessors(cls, name, extension):
    """The generated accessors' names, for the calls that an extension has."""
    is_repeated = extension._info.field.cardinality == REPEATED
    methods = {"{}": "GetExtension", "mutable_{}": "MutableExtension", "clear_{}": "ClearExtension"}
    if is_repeated:
        methods |= {"{}_size": "ExtensionSize", "add_{}": "AddExtension", "set_{}": "SetExtension"}
    else:
        methods |= {
            "has_{}": "HasExtension",
            "release_{}": "ReleaseExtension",
            "set_allocated_{}": "SetAllocatedExtension",
            "unsafe_arena_release_{}": "UnsafeArenaReleaseExtension",
            "unsafe_arena_set_allocated_{}": "UnsafeArenaSetAllocatedExtension",
        }
    for pattern, method in methods.items():
        setattr(cls, pattern.format(name), with_extension(getattr(cls, method), extension))


def with_extension(method, extension):
    return lambda self, *arguments: method(self, extension, *arguments)


def replace_types():
    schema = as_loaded.replace_types(with_extensions, with_payloads=["AttrValue"])
    for scope, names in EXTENSIONS.items():
        cls = getattr(tfn, scope.replace(".", "_"))
        for name in names:
            add_accessors(cls, name, schema.extension(f"own.{scope}.{name}"))
    node = schema.extension("own.GraphDef.node").getDescriptor()
    java.GraphDef.Builder.getNodeBuilder = lambda self, at: self.getRepeatedFieldBuilder(node, at)
    # Constructors, views and columns are given the short names too.
    all_fields = TypeInfo.all_fields
    TypeInfo.all_fields = lambda info: (
        {
            name.rpartition(".")[2].removesuffix("]"): field
            for name, field in all_fields(info).items()
        }
        | all_fields(info)
    )
    for field in [
        model.Field("shape", 3, model.ONE, "TensorShapeProto"),
        model.Field("inner", 4, model.ONE, "AttrValue"),
    ]:
        model.TYPES["NameAttrList"].append(field)
        model.FIELDS["NameAttrList"][field.name] = field


if __name__ == "__main__":
    replace_types()
    del sys.argv[0]
    runpy.run_module(f"support.{sys.argv[0]}", run_name="__main__")
