"""The well-known types that the schema uses."""

from tfnative.google import protobuf as protobuf
