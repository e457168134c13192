"""Makes message classes and their live fields."""

import numpy as np

from tfnative._core import glue
from tfnative._messages.classes import make_class
from tfnative._messages.raw_memory import memory_of
from tfnative._schema.registry import message_classes

message_classes.make = make_class
glue.configure_memory(memory_of, np.ndarray)
