"""TFRecord and event files: records, batches of NumPy columns, scalars, and a writer."""

from tfnative.records._batches import batches
from tfnative.records._damage import SkippedRecordsWarning
from tfnative.records._features import Dense, Ragged, RaggedArray
from tfnative.records._inference import infer_features
from tfnative.records._read import read
from tfnative.records._scalars import Scalars, scalars
from tfnative.records._writer import Writer

__all__ = [
    "Dense",
    "Ragged",
    "RaggedArray",
    "Scalars",
    "SkippedRecordsWarning",
    "Writer",
    "batches",
    "infer_features",
    "read",
    "scalars",
]

for _public in (Dense, Ragged, RaggedArray, Scalars, SkippedRecordsWarning, Writer):
    _public.__module__ = __name__
