"""Random sequences of builder calls, good and bad, on a builder and on those that it hands out."""

import math
import random

from support import oracle
from support.java_calls import Session, real_bits
from tfnative import java
from tfnative._schema.naming import camel_case
from tfnative.java import _naming
from tfnative.java._classes import names_of

INTEGERS = {
    "INT32": [0, 1, -1, 300, 2**31 - 1, -(2**31)],
    "UINT32": [0, 1, 2**32 - 1],
    "INT64": [0, 1, -1, 2**40, 2**63 - 1, -(2**63)],
    "UINT64": [0, 1, 2**64 - 1],
}
# Not -0.0: Java's mergeFrom takes it for a default.
REALS = [0.0, 1.0, -2.5, 0.1, 1e-4, 12345678.0, 1e30, math.inf, -math.inf, math.nan]
STRINGS = ["", "a", "x:0", "é", "\U0001f600", "'\"\n\0"]
BYTES = [b"", b"abc", b"\xff\x00"]
# Under numbers that no type uses: varints, both fixed widths, bytes, and a group.
UNKNOWN = ["c03e05", "c03effffffffffffffffff01", "c53e01020304", "c93e0102030405060708"]
UNKNOWN += ["c23e02ffff", "d33ec83e01c03e02d43e"]
FOREIGN = "tensorflow.VersionDef"


class CallSequence:
    def __init__(self, full_name, seed):
        self.random = random.Random(f"{full_name} {seed}")
        self.session = Session()
        self.call = self.session.call
        self.builders = [self.call(f"class:{full_name}", "newBuilder", keep=True)]
        self.built = []

    def run(self, steps):
        kinds = [self.accessor, self.by_descriptor, self.whole_message, self.merge_bytes]
        for _ in range(steps):
            target = self.builders[0] if self.chance(0.4) else self.pick(self.builders[-4:])
            self.pick_weighted(kinds, [6, 2, 2, 1])(target, self.descriptor(target))
            if self.chance(0.3):
                self.call(self.builders[0], "build")
        for builder in self.builders:
            self.call(builder, "build")
        for message in self.built:  # nothing since may have changed them
            self.call(message, "toBuilder")
        return self.session

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, choices):
        return self.random.choice(choices)

    def pick_weighted(self, choices, weights):
        return self.random.choices(choices, weights)[0]

    def descriptor(self, token):
        return self.session.value(token).getDescriptorForType()

    def hold(self, token):
        if token is None:
            return
        value = self.session.value(token)
        if isinstance(value, java.Message):
            self.built.append(token)
        elif value not in map(self.session.value, self.builders):
            self.builders.append(token)

    # Values, as tokens.

    def value(self, field, form="plain", null=0.0):
        kind = field.getJavaType().name
        if form == "number":
            return f"int:{self.pick([0, 1, 2, 99, -5])}"
        if kind in ("INT", "LONG"):
            unsigned = field.getType().name.startswith(("UINT", "FIXED"))
            numbers = INTEGERS[f"{'U' * unsigned}INT{32 if kind == 'INT' else 64}"]
            # Java sorts unsigned keys as signed ones.
            is_key = field.getName() == "key" and unsigned
            return f"{kind.lower()}:{self.pick(numbers[:2] if is_key else numbers)}"
        if kind in ("FLOAT", "DOUBLE"):
            return f"{kind.lower()}:{real_bits(self.pick(REALS))}"
        if kind == "BOOLEAN":
            return self.pick(["bool:true", "bool:false"])
        if self.chance(null):
            return "null"
        if kind == "BYTE_STRING" or form == "bytes":
            return f"bytes:{self.pick(BYTES).hex()}"
        if kind == "STRING":
            return f"string:{self.pick(STRINGS).encode().hex()}"
        if kind == "ENUM":
            enum = field.getEnumType()
            # Java selects a oneof's member before it refuses UNRECOGNIZED.
            refused = self.chance(null) and not field.getContainingOneof()
            name = "UNRECOGNIZED" if refused else self.pick(enum.getValues()).getName()
            return f"{'enumvalue' if form == 'descriptor' else 'enum'}:{enum}:{name}"
        return self.message(field.getMessageType())

    def message(self, descriptor, builders=()):
        held = [*self.built, *builders]
        same_type = [token for token in held if self.descriptor(token) is descriptor]
        if same_type and self.chance(0.4):
            return self.pick(same_type)
        return f"message:{descriptor}:{self.wire(descriptor).hex()}"

    def wire(self, descriptor):
        """The bytes of a random message, from Google's Python protobuf."""
        message = oracle.pb2(descriptor.getFullName())()
        self.fill(message, depth=3)
        return message.SerializeToString(deterministic=True)

    def fill(self, message, depth):
        fields = message.DESCRIPTOR.fields
        for field in self.random.sample(list(fields), min(len(fields), self.pick([0, 1, 2, 4]))):
            slot = getattr(message, field.name)
            if field.message_type is None:
                add = slot.append if field.is_repeated else None
                value = self.plain_value(field)
                add(value) if add else setattr(message, field.name, value)
            elif field.message_type.GetOptions().map_entry:
                key, value = field.message_type.fields
                if value.message_type is None:
                    slot[self.plain_value(key)] = self.plain_value(value)
                else:
                    self.fill(slot[self.plain_value(key)], depth - 1)
            elif depth > 0:
                child = slot.add() if field.is_repeated else slot
                child.SetInParent()
                self.fill(child, depth - 1)
        if self.chance(0.1):
            message.MergeFromString(bytes.fromhex(self.pick(UNKNOWN[:5])))

    def plain_value(self, field):
        by_type = {field.TYPE_STRING: STRINGS, field.TYPE_BYTES: BYTES}
        by_type |= {field.TYPE_FLOAT: REALS, field.TYPE_DOUBLE: REALS}
        by_type |= {field.TYPE_BOOL: [True, False]}
        return self.pick(by_type.get(field.type, [0, 1, 2, 99]))

    def index(self, target, field, past_end=0):
        size = self.session.value(target).getRepeatedFieldCount(field) + past_end
        wrong = size == 0 or self.chance(0.1)
        return f"int:{self.pick([-1, size]) if wrong else self.random.randrange(size)}"

    def several(self, make):
        values = [make() for _ in range(self.pick([0, 1, 3]))]
        return " ".join([f"list:{len(values)}", *values])

    def field(self, descriptor):
        fields = descriptor.getFields()
        weights = [4 if field.getJavaType().name == "MESSAGE" else 1 for field in fields]
        return self.pick_weighted(fields, weights)

    # Steps.

    def accessor(self, target, descriptor):
        if not descriptor.getFields():
            return
        field = self.field(descriptor)
        accessors = names_of(field.getContainingType()._info.id).accessors[field._info]
        weights = [
            3 if found.form == "builder" or found.role[:3] in ("add", "put", "set") else 1
            for found in accessors
        ]
        accessor = self.pick_weighted(accessors, weights)
        if (
            self.built
            and not _naming.only_on_builders(accessor.role, accessor.form)
            and self.chance(0.3)
        ):
            target = self.pick(
                [target, *(m for m in self.built if self.descriptor(m) is descriptor)]
            )
        arguments = self.arguments(target, field, accessor.role, accessor.form)
        gives_child = field.getJavaType().name == "MESSAGE" and accessor.form != "either"
        keep = gives_child and accessor.role in (
            "get",
            "get_element",
            "add_builder",
            "get_or_throw",
        )
        keep = keep and not (field.isMapField() and field._info.value_type != "message")
        if accessor.role == "mutable_map":
            entries = self.call(target, accessor.name, keep=True, field=field)
            key, value = field.getMessageType().getFields()
            self.call(entries, "put", *self.map_arguments(key, value, "put"), field=field)
            self.call(entries, "remove", self.value(key), field=field)
        else:
            shown_as = None if accessor.role == "count" else field
            self.hold(self.call(target, accessor.name, *arguments, keep=keep, field=shown_as))

    def arguments(self, target, field, role, form):
        if field.isMapField():
            return self.map_arguments(*field.getMessageType().getFields(), role)

        def value():
            if field.getJavaType().name == "MESSAGE" and self.chance(0.3):
                # Only younger builders: Java makes a cycle of one that is added to itself.
                younger = self.builders[self.builders.index(target) + 1 :]
                return self.message(field.getMessageType(), younger)
            return self.value(field, form, null=0.05)

        match role:
            case "set" | "add":
                return [value()]
            case "merge":  # Java does not always check this one for null
                return [self.value(field)]
            case "get_element" | "remove":
                return [self.index(target, field)]
            case "set_element":
                return [self.index(target, field), self.value(field, form)]
            case "add_or_insert" if self.chance(0.5):
                return [self.index(target, field, past_end=1), self.value(field)]
            case "add_or_insert":
                return [value()]
            case "add_builder" if self.chance(0.5):
                return [self.index(target, field, past_end=1)]
            case "add_all":
                # Java keeps the enums before a bad one.
                null = 0.0 if field.getJavaType().name == "ENUM" else 0.1
                return [self.several(lambda: self.value(field, form, null))]
        return []

    def map_arguments(self, key, value, role):
        match role:
            case "contains" | "erase" | "get_or_throw":
                return [self.value(key, null=0.05)]
            case "get_or_default":
                return [self.value(key), self.value(value)]
            case "put":
                return [self.value(key, null=0.05), self.value(value, null=0.05)]
            case "put_all":
                entries = {self.value(key): self.value(value, null=0.1) for _ in range(3)}
                return [" ".join([f"map:{len(entries)}", *map(" ".join, entries.items())])]
        return []

    def by_descriptor(self, target, descriptor):
        if descriptor.getOneofs() and self.chance(0.2):
            name = self.pick(["hasOneof", "getOneofFieldDescriptor", "clearOneof"])
            self.call(target, name, f"oneof:{descriptor}:0")
            self.call(
                target, self.pick([*names_of(descriptor._info.id).oneofs[0].methods.values()])
            )
        if not descriptor.getFields() or self.chance(0.05):
            self.call(target, "setField", f"field:{FOREIGN}:producer", "int:1")
            return
        field = self.field(descriptor)
        token = f"field:{descriptor}:{field.getName()}"

        def value():
            if not field.isMapField():
                return self.value(field, "descriptor")
            entry = self.call(target, "newBuilderForField", token, keep=True)
            key, item = field.getMessageType().getFields()
            self.call(entry, "setKey", self.value(key))
            self.call(entry, "setValue", self.value(item))
            return self.call(entry, "build", keep=True)

        # Java numbers a map's entries by insertion, and we by key.
        indexed = (
            not field.isMapField() or self.session.value(target).getRepeatedFieldCount(field) < 2
        )
        index = self.index(target, field) if field.isRepeated() else "int:0"
        match self.random.randrange(8):
            case 0:
                self.call(
                    target, self.pick(["hasField", "getRepeatedFieldCount", "clearField"]), token
                )
            case 1:
                self.call(target, "getField", token, field=field)
                self.call(target, "getAllFields")
            case 2:
                self.call(
                    target,
                    "setField",
                    token,
                    self.several(value) if field.isRepeated() else value(),
                )
            case 3:
                self.call(target, "addRepeatedField", token, value())
            case 4 if indexed:
                self.call(target, "setRepeatedField", token, index, value())
            case 5 if indexed:
                self.call(target, "getRepeatedField", token, index, field=field)
            case 6:
                self.call(target, "newBuilderForField", token)
                self.hold(self.call(target, "getFieldBuilder", token, keep=True))
            case 7:
                self.hold(self.call(target, "getRepeatedFieldBuilder", token, index, keep=True))
        if (
            field.isMapField()
        ):  # Java's list of entries repeats a key until it is next used as a map
            self.call(target, f"getMutable{camel_case(field.getName())}", field=field)

    def whole_message(self, target, descriptor):
        match self.random.randrange(10):
            case 0 | 1:
                message = self.call(target, self.pick(["build", "buildPartial"]), keep=True)
                self.hold(message)
                for name in "getSerializedSize", "toString", "isInitialized", "getAllFields":
                    self.call(message, name)
                self.call(message, "equals", self.message(descriptor))
            case 2:
                self.hold(self.call(target, "clone", keep=True))
            case 3:
                self.hold(self.call(self.message(descriptor), "toBuilder", keep=True))
            case 4 if self.chance(0.4):
                self.call(target, "clear")
            case 5:
                unknown = "".join(self.random.choices(UNKNOWN, k=self.pick([0, 1, 4])))
                self.call(
                    target,
                    self.pick(["setUnknownFields", "mergeUnknownFields"]),
                    f"unknown:{unknown}",
                )
                self.call(target, "getUnknownFields")
            case 6 if self.chance(0.3):
                self.call(target, "mergeFrom", f"message:{FOREIGN}:0801")
            case _:
                self.call(target, "mergeFrom", self.message(descriptor))

    def merge_bytes(self, target, descriptor):
        data = self.wire(descriptor)
        if self.chance(0.3):
            data += bytes.fromhex(self.pick(UNKNOWN))
        if data and self.chance(0.15):
            # Java keeps what it read before a fault, so a throwaway clone takes it.
            target, data = self.call(target, "clone", keep=True), data[:-1]
        registry = ["registry"] * self.chance(0.3)
        match self.random.randrange(3):
            case 0:
                source = f"{self.pick(['bytes', 'array', 'file', 'coded'])}:{data.hex()}"
                self.call(target, "mergeFrom", source, *registry)
            case 1:
                padded = f"array:ffff{data.hex()}ff"
                self.call(target, "mergeFrom", padded, "int:2", f"int:{len(data)}", *registry)
            case 2 if len(data) < 128:
                stream = f"{len(data):02x}{data.hex()}0801" if self.chance(0.8) else ""
                self.call(target, "mergeDelimitedFrom", f"file:{stream}", *registry)
