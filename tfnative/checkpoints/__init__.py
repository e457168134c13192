"""A model's weights: TensorFlow's checkpoints, and .safetensors and .npz files."""

from tfnative._core.publishing import publish_all as _publish_all
from tfnative.checkpoints._convert import convert
from tfnative.checkpoints._export import export
from tfnative.checkpoints._items import Exported
from tfnative.checkpoints._reader import Checkpoint, load
from tfnative.checkpoints._update import update
from tfnative.checkpoints._writer import save

__all__ = ["Checkpoint", "Exported", "convert", "export", "load", "save", "update"]
_publish_all(__name__)
