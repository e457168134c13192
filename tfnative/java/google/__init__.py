"""The Java classes of the well-known types that the schema uses."""

from tfnative.java.google import protobuf as protobuf
