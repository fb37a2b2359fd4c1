"""The predictions of `kwcls predict`, as columns of a Spark DataFrame."""

import atexit
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow

from .classifier.decisions import Details
from .corpus.reports import Report, join_text
from .errors import InputError
from .extras import require_extra
from .io.header import Header
from .io.writers import arrow_schema
from .prediction.device import CPU
from .prediction.loading import load_predictor
from .prediction.predictor import Predictor
from .prediction.rows import RowLayout

_MODELS_KEPT = 4
# Spark reuses a worker process for task after task.
_loaded: dict[str, Predictor] = {}


def add_predictions(
    frame: Any,
    model: str | Path,
    *,
    text: str | Sequence[str] = (),
    top: int = 0,
    evidence: bool = False,
    prefix: str = "",
    terms: str | Path | None = None,
    rules: str | Path | None = None,
) -> Any:
    """`frame` with the columns that `kwcls predict` writes, each named with `prefix`.

    model: A folder on the driver, or "builtin:pathology".
    text: The text's column or columns. By default, those that the model was trained on.
    top, evidence, terms, rules: As the options of those names.

    >>> add_predictions(spark.read.parquet("reports"), "model", prefix="predicted_").show()
    """
    require_extra("spark", "Spark")
    from pyspark.sql.pandas.types import from_arrow_schema
    from pyspark.sql.types import StringType, StructType

    terms, rules = (Path(path) if path else None for path in (terms, rules))
    predictor = load_predictor(Path(model), CPU, terms, rules, with_nlp=True)
    details = Details(top, evidence)
    names = predictor.text_columns([text] if isinstance(text, str) else text)
    found = Header("The DataFrame", names).require(frame.columns, surely_names=True)
    positions = [found[name] for name in names]
    for field in (frame.schema[position] for position in positions):
        if not isinstance(field.dataType, StringType):
            raise InputError(f"The column {field.name!r} is not text. Cast it to a string.")
    layout = RowLayout(predictor, details)
    fields = {name: kind for name, kind in layout.fields.items() if name != "id"}
    schema, added = arrow_schema(fields), arrow_schema({prefix + k: v for k, v in fields.items()})
    if taken := {*map(str.lower, added.names)} & {*map(str.lower, frame.columns)}:
        raise InputError(f"The DataFrame has a column {min(taken)!r}. Give prefix='predicted_'.")
    archive = _ship(predictor, frame.sparkSession)

    def predict(parts: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        own = _load_once(archive)
        for part in parts:
            cells = zip(*(part.column(i).to_pylist() for i in positions), strict=True)
            reports = (Report(0, "", join_text(cell or "" for cell in row), {}) for row in cells)
            rows = list(map(layout.row, own.predict(reports, details)))
            codes = pyarrow.RecordBatch.from_pylist(rows, schema)
            yield pyarrow.RecordBatch.from_arrays(
                [*part.columns, *codes.columns], schema=pyarrow.schema([*part.schema, *added])
            )

    return frame.mapInArrow(predict, StructType([*frame.schema, *from_arrow_schema(added)]))


def _ship(predictor: Predictor, session: Any) -> str:
    """Send the model as a file, which Spark moves in pieces: a job is limited to 128 MB."""
    # Executors fetch it from the driver when the job runs, which may be much later.
    folder = Path(tempfile.mkdtemp(prefix="kwcls-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with tempfile.TemporaryDirectory() as saved:
        predictor.nlp.to_disk(saved)
        archive = shutil.make_archive(str(folder / uuid.uuid4().hex), "zip", saved)
    session.addArtifacts(archive, file=True)
    return Path(archive).name


def _load_once(archive: str) -> Predictor:
    from pyspark import SparkFiles

    if archive not in _loaded:
        for earlier in list(_loaded)[: 1 - _MODELS_KEPT]:
            del _loaded[earlier]
        with tempfile.TemporaryDirectory() as folder:
            shutil.unpack_archive(SparkFiles.get(archive), folder)
            _loaded[archive] = load_predictor(Path(folder))
    return _loaded[archive]
