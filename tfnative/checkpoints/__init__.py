"""A model's weights, in TensorFlow's checkpoint format: read through a mapping, and written."""

from tfnative.checkpoints._reader import Checkpoint, load
from tfnative.checkpoints._writer import save

__all__ = ["Checkpoint", "load", "save"]
