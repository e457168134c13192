"""Single messages in files."""

from tfnative._files.loading import load
from tfnative._files.saving import save

__all__ = ["load", "save"]
