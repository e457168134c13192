"""TFRecord and event files: records, columns for NumPy and Arrow, a dataset, scalars, a writer."""

from tfnative._core.publishing import publish_all as _publish_all
from tfnative.records._batches import batches, parse_examples
from tfnative.records._damage import SkippedRecordsWarning
from tfnative.records._dataset import Dataset
from tfnative.records._diff import diff
from tfnative.records._features import Dense, FeatureList, Ragged
from tfnative.records._inference import infer_features
from tfnative.records._parquet import from_parquet, to_parquet
from tfnative.records._ragged import FeatureListArray, RaggedArray
from tfnative.records._read import read
from tfnative.records._scalars import Scalars, runs, scalars
from tfnative.records._to_arrow import to_arrow
from tfnative.records._writer import Writer

__all__ = [
    "Dataset",
    "Dense",
    "FeatureList",
    "FeatureListArray",
    "Ragged",
    "RaggedArray",
    "Scalars",
    "SkippedRecordsWarning",
    "Writer",
    "batches",
    "diff",
    "from_parquet",
    "infer_features",
    "parse_examples",
    "read",
    "runs",
    "scalars",
    "to_arrow",
    "to_parquet",
]
_publish_all(__name__)
