"""The exceptions that tfnative defines."""


class Error(Exception):
    """The base class of tfnative's own exceptions."""


class DecodeError(Error, ValueError):
    """The input is not a valid message of the type that was asked for."""


class ChangedError(DecodeError):
    """The file was written over while it was being read."""


class UnknownTypeError(DecodeError):
    """The input is a sound message, but does not show which type it has."""


class NameClashError(Error, KeyError, ValueError):
    """A name stands for several variables, or several names for one."""

    __str__ = Exception.__str__


class MissingNameError(Error, KeyError, ValueError):
    """No variable has the name, or a variable that is needed has no value."""

    __str__ = Exception.__str__


class EncodeError(Error, ValueError):
    """The message cannot be written: it is too large, say, or lacks a required field."""


class TensorError(Error, ValueError):
    """A TensorProto and an array cannot be converted as asked."""


class CopyNeededError(TensorError):
    """The tensor is sound, but `copy=False` cannot be met."""


class ExportError(TensorError, BufferError):
    """DLPack cannot carry the tensor. Its specification asks for a BufferError."""


class OwnershipError(Error, ValueError):
    """The call would leave a message with two owners, or none."""


class ReadOnlyError(Error, TypeError):
    """The call would change a const message, or write to read-only memory."""


class StalePointerError(Error, ReferenceError):
    """The pointer is null, or its message has been freed or reused."""


class RecordError(DecodeError):
    """A record file is damaged, or a record does not fit the features that were asked for.

    `source` is the file's name, and `record` is the record's index in that file. `offset` is the
    position of the record's first byte, after any decompression.
    """

    source: str  # the file's name
    record: int  # counted from 0 in that file
    offset: int  # of the record's first byte, after any decompression
