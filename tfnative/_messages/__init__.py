"""Makes message classes and their live fields."""

from tfnative._messages.classes import make_class
from tfnative._schema.registry import message_classes

message_classes.make = make_class
