"""Runs another script of this package with a graph's types replaced by loaded copies of them.

Usage: python -m support.as_loaded long_run 10000
"""

import re
import runpy
import sys
import tempfile
from pathlib import Path

import tfnative as tfn
from support import ROOT, model
from tfnative import java

FOLDER = "tensorflow/core/framework/"
FILES = ["attr_value.proto", "node_def.proto", "graph.proto"]
TYPES = ["AttrValue", "AttrValue.ListValue", "NameAttrList", "NodeDef", "GraphDef"]


def replace_types(edit=str, with_payloads=("AttrValue", "AttrValue_ListValue")):
    with tempfile.TemporaryDirectory() as folder:
        for name in FILES:
            text = (ROOT / "native/protos" / FOLDER / name).read_text()
            for copied in FILES:
                text = text.replace(FOLDER + copied, copied)
            text = re.sub(rf"\.tensorflow\.({'|'.join(TYPES)})\b", r".own.\1", text)
            Path(folder, name).write_text(edit(text.replace("package tensorflow", "package own")))
        schema = tfn.schemas.load(Path(folder, FILES[-1]))
    for name in TYPES:
        cls = schema.message_class(f"own.{name}")
        setattr(tfn, name.replace(".", "_"), cls)
        setattr(java, name.replace(".", "_"), java.class_of(cls))
    for name in with_payloads:  # loaded bytes are payloads, unless they are an extension
        plain, fields = model.FIELDS[name]["s"], model.TYPES[name]
        model.FIELDS[name]["s"] = fields[fields.index(plain)] = plain._replace(kind="payload")
    return schema


if __name__ == "__main__":
    replace_types()
    del sys.argv[0]
    runpy.run_module(f"support.{sys.argv[0]}", run_name="__main__")
