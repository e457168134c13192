"""Each overload on JavaCPP's page for RunCallableResponse is called, and its result is checked.

A case is an expression that must be true. It starts with the member's name, so that the cases can
be counted against the page. Each runs on new objects: see `scene`.
"""

import ctypes
import io
import re
from collections import Counter

import pytest

import tfnative as tfn
from support import SHARED, address_of, needs_shared, oracle
from tfnative.java import ByteBuffer

pytestmark = pytest.mark.pointer_api

GOOGLE = oracle.pb2("RunCallableResponse")
CONTENTS = {"fetch": [{"version_number": 3}], "metadata": {"partition_graphs": [{"version": 2}]}}
WIRE = GOOGLE(**CONTENTS).SerializeToString()
TWICE = GOOGLE.FromString(WIRE * 2).SerializeToString()
FETCH_ONLY = GOOGLE(fetch=CONTENTS["fetch"]).SerializeToString()
METADATA_ONLY = GOOGLE(metadata=CONTENTS["metadata"]).SerializeToString()

OWN = """
RunCallableResponse: holds(Cls(), b"")
RunCallableResponse: Cls(3).capacity() == 3
RunCallableResponse: Cls(Pointer(full)).equals(full) and Cls(lite).equals(full)
RunCallableResponse: holds(Cls(full)) and not Cls(full).equals(full)
position: array.position(1).position() == 1
getPointer: array.getPointer(2).address() == array.address() + 2 * Cls.sizeof()
put: holds(empty.put(full))
GetArena: full.New(arena).GetArena() == arena
GetMaybeArenaPointer: full.New(arena).GetMaybeArenaPointer().equals(arena)
GetDescriptor: Cls.GetDescriptor().full_name() == GOOGLE.DESCRIPTOR.full_name
GetReflection: [one.number() for one in Cls.GetReflection().ListFields(full)] == [1, 2]
default_instance: holds(Cls.default_instance(), b"")
InitAsDefaultInstance: Cls.InitAsDefaultInstance() is None
internal_default_instance: Cls.internal_default_instance().equals(Cls.default_instance())
kIndexInFileMessages: Cls.kIndexInFileMessages() == INDEX
UnsafeArenaSwap: empty.UnsafeArenaSwap(full) or holds(empty) and holds(full, b"")
Swap: empty.Swap(full) or holds(empty) and holds(full, b"")
New: holds(full.New(), b"")
New: tfn.ownership(full.New(arena)) == "arena"
CopyFrom: empty.CopyFrom(lite) or holds(empty)
CopyFrom: empty.CopyFrom(full) or holds(empty)
MergeFrom: full.MergeFrom(lite) or holds(full, TWICE)
MergeFrom: full.MergeFrom(Cls(full)) or holds(full, TWICE)
Clear: full.Clear() or holds(full, b"")
IsInitialized: full.IsInitialized() is True
ByteSizeLong: full.ByteSizeLong() == SIZE
GetCachedSize: full.ByteSizeLong() == full.GetCachedSize() == SIZE
MergePartialFromCodedStream: full.MergePartialFromCodedStream(coded) and holds(full, TWICE)
SerializeWithCachedSizes: full.SerializeWithCachedSizes(coded_out) or written == WIRE
fetch_size: full.fetch_size() == 1
clear_fetch: full.clear_fetch() or holds(full, METADATA_ONLY)
kFetchFieldNumber: Cls.kFetchFieldNumber() == GOOGLE.FETCH_FIELD_NUMBER
mutable_fetch: full.mutable_fetch(0).set_version_number(4) or full.fetch(0).version_number() == 4
fetch: full.fetch(0).version_number() == 3
add_fetch: empty.add_fetch().set_version_number(3) or holds(empty, FETCH_ONLY)
clear_metadata: full.clear_metadata() or holds(full, FETCH_ONLY)
kMetadataFieldNumber: Cls.kMetadataFieldNumber() == GOOGLE.METADATA_FIELD_NUMBER
metadata: full.metadata() == metadata
mutable_metadata: empty.mutable_metadata().CopyFrom(metadata) or holds(empty, METADATA_ONLY)
"""
MESSAGE_LITE = """
ByteSize: full.ByteSize() == SIZE
CheckTypeAndMergeFrom: empty.CheckTypeAndMergeFrom(lite) or holds(empty)
DebugString: full.DebugString() == str(GOOGLE(**CONTENTS))
ShortDebugString: full.ShortDebugString().split() == str(GOOGLE(**CONTENTS)).split()
GetTypeName: full.GetTypeName() == GOOGLE.DESCRIPTOR.full_name
InitializationErrorString: full.InitializationErrorString() == ""
MergeFromCodedStream: full.MergeFromCodedStream(coded) and holds(full, TWICE)
MergeFromString: full.MergeFromString(pointer) and holds(full, TWICE)
MergeFromString: full.MergeFromString(WIRE.decode()) and holds(full, TWICE)
"""
POINTER = """
address: ctypes.string_at(pointer.address(), SIZE) == WIRE
asBuffer: full.asBuffer() == ctypes.string_at(full.address(), Cls.sizeof())
asByteBuffer: array.asByteBuffer().remaining() == 3 * Cls.sizeof()
availablePhysicalBytes: 0 < Cls.availablePhysicalBytes() < Cls.totalPhysicalBytes()
calloc: bytes(Cls.calloc(2, 3)) == bytes(6)
capacity: array.capacity() == 3
capacity: array.capacity(2).limit() == 2
close: full.close() or full.isNull()
deallocate: full.deallocate() or full.isNull()
deallocate: full.deallocate(False) or full.referenceCount() == -1
deallocateReferences: Cls.deallocateReferences() or holds(full)
deallocator: full.deallocator().deallocate() or full.isNull()
deallocator: full.deallocator(lambda: written.append(1)).close() or written == bytes([1])
equals: full.equals(lite) and not full.equals(Cls(full))
fill: bytes(room.fill(7)) == bytes([7] * SIZE)
formatBytes: Cls.formatBytes(512 << 20) == "512M"
free: Cls.free(room) or room.isNull()
getDirectBufferAddress: Cls.getDirectBufferAddress(buffer) == address_of(buffer)
getPointer: full.getPointer().equals(full)
getPointer: array.getPointer(BytePointer).limit() == 3 * Cls.sizeof()
getPointer: array.getPointer(Cls, 1).address() == array.address() + Cls.sizeof()
hashCode: full.hashCode() == ctypes.c_int32(full.address()).value
interruptDeallocatorThread: Cls.interruptDeallocatorThread() is None
isNull: not full.isNull()
isNull: Cls.isNull(None) and not Cls.isNull(full)
limit: array.limit() == 3
limit: array.limit(2).limit() == 2
malloc: Cls.malloc(5).capacity() == 5
maxBytes: Cls.maxBytes() == 0
maxPhysicalBytes: Cls.maxPhysicalBytes() == 0
memchr: Cls.memchr(pointer, 3, SIZE).address() == pointer.address() + WIRE.index(3)
memcmp: Cls.memcmp(pointer, room, SIZE) > 0
memcpy: bytes(Cls.memcpy(room, pointer, SIZE)) == WIRE
memmove: bytes(Cls.memmove(pointer.getPointer(1), pointer, SIZE - 1)) == WIRE[:-1]
memset: bytes(Cls.memset(pointer, 0, 2)) == bytes(2) + WIRE[2:]
offsetAddress: array.offsetAddress(1).capacity() == 2
offsetof: full.offsetof("sizeof") == full.sizeof()
offsetof: Pointer.offsetof(Cls, "fetch") == -1
parseBytes: Cls.parseBytes("50%", 300) == 150
physicalBytes: 0 < Cls.physicalBytes() < Cls.totalPhysicalBytes()
physicalBytesInaccurate: 0 < Cls.physicalBytesInaccurate(0) < Cls.totalPhysicalBytes()
position: array.position() == 0
put: bytes(room.put(pointer)) == WIRE
realloc: bytes(Cls.realloc(pointer, SIZE + 1)) == WIRE + bytes(1)
referenceCount: full.referenceCount() == 0
releaseReference: full.retainReference().releaseReference() and full.isNull()
retainReference: full.retainReference().referenceCount() == 1
setNull: full.setNull() or full.isNull() and holds(lite)
sizeof: full.sizeof() == len(full.asBuffer())
sizeof: Pointer.sizeof(Cls) == len(full.asBuffer())
toString: full.toString() == str(GOOGLE(**CONTENTS))
totalBytes: Cls.totalBytes() >= 3 * Cls.sizeof()
totalCount: Cls.totalCount() == tfn.live_objects()
totalPhysicalBytes: Cls.totalPhysicalBytes() > 1 << 20
withDeallocator: full.withDeallocator(empty.CopyFrom).close() or holds(empty)
zero: bytes(pointer.zero()) == bytes(SIZE)
"""
# These have a plain form and one with `Partial` in the place of the braces.
TWO_FORMS = """
Append{}ToString: full.Append{}ToString(pointer) and bytes(pointer) == WIRE * 2
Merge{}FromBoundedZeroCopyStream: empty.Merge{}FromBoundedZeroCopyStream(raw, SIZE) and holds(empty)
Parse{}FromArray: empty.Parse{}FromArray(pointer, SIZE) and holds(empty)
Parse{}FromBoundedZeroCopyStream: empty.Parse{}FromBoundedZeroCopyStream(raw, SIZE) and holds(empty)
Parse{}FromCodedStream: empty.Parse{}FromCodedStream(coded) and holds(empty)
Parse{}FromString: empty.Parse{}FromString(pointer) and holds(empty)
Parse{}FromString: empty.Parse{}FromString(WIRE.decode()) and holds(empty)
Parse{}FromZeroCopyStream: empty.Parse{}FromZeroCopyStream(raw) and holds(empty)
Serialize{}AsString: full.Serialize{}AsString() == WIRE
Serialize{}ToArray: full.Serialize{}ToArray(room, SIZE) and bytes(room) == WIRE
Serialize{}ToCodedStream: full.Serialize{}ToCodedStream(coded_out) and written == WIRE
Serialize{}ToString: full.Serialize{}ToString(room) and bytes(room) == WIRE
Serialize{}ToZeroCopyStream: full.Serialize{}ToZeroCopyStream(raw_out) and written == WIRE
"""
TO_ARRAY = """
{}: full.{}(room).address() == room.address() + SIZE and bytes(room) == WIRE
{}: full.{}(buffer).remaining() == 1 and buffer == WIRE + bytes(1)
{}: len(full.{}(target := bytearray(SIZE))) == 0 and target == WIRE
"""
TRANSFERS = """
{}release_metadata: full.{}release_metadata() == metadata and holds(full, FETCH_ONLY)
{}set_allocated_metadata: empty.{}set_allocated_metadata(metadata) or holds(empty, METADATA_ONLY)
"""
LINES = [
    OWN + MESSAGE_LITE + POINTER,
    *(TWO_FORMS.replace("{}", form) for form in ("", "Partial")),
    *(TRANSFERS.replace("{}", form) for form in ("", "unsafe_arena_")),
    *(
        TO_ARRAY.replace("{}", f"{form}SerializeWithCachedSizesToArray")
        for form in ("", "Internal")
    ),
]
CASES = [line.split(": ", 1) for line in "".join(LINES).splitlines() if line]


def scene():
    cls, written = tfn.RunCallableResponse, bytearray()
    full = cls(**CONTENTS)
    return {
        **globals(),
        "Cls": cls,
        "Pointer": tfn.Pointer,
        "BytePointer": tfn.BytePointer,
        "ctypes": ctypes,
        "address_of": address_of,
        "SIZE": len(WIRE),
        "INDEX": list(GOOGLE.DESCRIPTOR.file.message_types_by_name).index(cls.__name__),
        "holds": lambda message, data=WIRE: tfn.serialize(message) == data,
        "full": full,
        "lite": tfn.MessageLite(full),
        "empty": cls(),
        "array": cls(3),
        "arena": tfn.Arena(),
        "metadata": tfn.RunMetadata(**CONTENTS["metadata"]),
        "pointer": tfn.BytePointer(WIRE),
        "room": tfn.BytePointer(len(WIRE)),
        "buffer": ByteBuffer.allocate(len(WIRE) + 1),
        "raw": tfn.FileInputStream(io.BytesIO(WIRE)),
        "coded": tfn.CodedInputStream(WIRE),
        "written": written,
        "raw_out": tfn.StringOutputStream(written),
        "coded_out": tfn.CodedOutputStream(tfn.StringOutputStream(written)),
    }


MEASURED = {"availablePhysicalBytes", "physicalBytes", "physicalBytesInaccurate"}


@pytest.mark.parametrize(
    ("name", "case"),
    [
        pytest.param(name, case, id=name, marks=pytest.mark.linux_calls if name in MEASURED else ())
        for name, case in CASES
    ],
)
def test_the_overload_gives_the_right_result(name, case):
    assert f"{name}(" in case.replace("Cls(", "RunCallableResponse(")
    assert eval(case, scene()) is True


@needs_shared
def test_every_overload_of_the_page_has_a_case():
    page = (SHARED / "reference" / "javacpp-RunCallableResponse.txt").read_text()
    listed = Counter(re.findall(r"\bpublic\b[^(\n]*?(\w+)\(", page))
    for inherited in re.findall(r"^(?!kMerge)\w+(?:, \w+)+$", page, re.MULTILINE):
        listed.update(inherited.split(", "))
    assert listed.total() == 140
    assert listed - Counter(name for name, _ in CASES) == Counter()
