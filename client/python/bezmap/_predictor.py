"""A session's model, applied to new rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from bezmap._answers import Model
from bezmap._channel import Error, FilePath
from bezmap._handle import (
    BATCH_VALUES,
    Handle,
    Rule,
    follows_alias,
    model_fields,
    write_file,
)
from bezmap._tables import (
    Array,
    Column,
    column_of,
    columns_of,
    frame_like,
    fresh_columns,
    is_sparse,
    pack_sparse,
    without_empty_columns,
)

_SCORED_WEIGHT = "(scored weight)"


def _pack(x: Any, columns: list[Column], rows: slice) -> dict[str, Any]:
    """The fields of a PredictRequest that hold these rows."""
    return {
        "columns": [
            {"name": own.name, "texts": own.texts, "packed": own.values[rows].tobytes()}
            for own in columns
        ],
        "sparse": pack_sparse(x.tocsr()[rows]) if is_sparse(x) else None,
    }


class Predictor(Handle):
    """The part of a Session that predicts, scores and exports."""

    def _columns(self, x: Any, **roles: Any) -> list[Column]:
        """The model's columns in `x`, and the cells that are given for its roles."""
        builtin = self._described.spec.builtin
        inputs: list[str | None] = list(builtin.features or self._described.outputs)
        for text in builtin.text_columns:
            levels = len(text.levels)
            width = levels if text.all_levels else max(levels - 1, 1)
            run = [text.name] + [None] * (width - 1)
            inputs[text.first_feature : text.first_feature + width] = run
        names = [name for name in inputs if name is not None]
        texts = {text.name for text in builtin.text_columns}
        columns = [] if is_sparse(x) else fresh_columns(x, names, texts)
        for role, cells in roles.items():
            if cells is None:
                continue
            if role == "target" and builtin.recipe.targets:
                named = zip(columns_of(cells), builtin.recipe.targets, strict=True)
                columns = [
                    own for own in columns if own.name not in builtin.recipe.targets
                ]
                columns += [own._replace(name=name) for own, name in named]
                continue
            if not (name := getattr(builtin.recipe, role)):
                raise ValueError(f"the model was tuned with no {role}")
            labels = "b" if role == "event_column" or builtin.classes else ""
            columns = [own for own in columns if own.name != name]
            columns.append(column_of(name, cells, labels))
        return columns

    @follows_alias
    def predict(
        self,
        x: Any,
        rule: Rule | None = None,
        *,
        lambda_: float | None = None,
        alpha: float | None = None,
        offset: ArrayLike | None = None,
        errors: Literal["raise", "nan"] = "raise",
    ) -> Array:
        """Expected targets, or the second of two classes' chances.

        With more classes or targets there is a column for each. With errors="nan", a
        row that cannot be read is NaN.
        """
        x = without_empty_columns(x, self._described.spec.builtin)
        columns = self._columns(x, offset_column=offset)
        fields = model_fields(rule, lambda_, alpha) | {
            "skip_faults": errors == "nan",
            "packed": True,
        }
        x = x.tocsr() if is_sparse(x) else x
        rows = x.shape[0] if is_sparse(x) else len(columns[0].values)
        width = 1 + x.nnz // max(rows, 1) if is_sparse(x) else len(self.outputs)
        step, parts = 1 + 4 * BATCH_VALUES // max(width, len(columns)), []
        for start in range(0, rows, step):
            own = slice(start, start + step)
            try:
                response = self._channel.call(
                    "Predict", session=self._pinned, **_pack(x, columns, own), **fields
                )
            except Error as error:
                if start > 0:
                    error.add_note(f"That is counted from row {start}.")
                raise
            parts.append(np.frombuffer(response.packed_predictions, "<f8"))
        values = np.concatenate(parts) if parts else np.empty(0)
        return values if len(values) == rows else values.reshape(rows, -1)

    def predict_frame(
        self,
        x: Any,
        rule: Rule | None = None,
        *,
        keep: Sequence[str] = (),
        **options: Any,
    ) -> Any:
        """The columns of `bezmap predict`, in a frame with the index of `x`."""
        values = self.predict(x, rule, **options)
        columns = {name: x[name] for name in keep}
        if not self.classes:
            targets = self._described.spec.builtin.recipe.targets
            names = [f"prediction.{name}" for name in targets] or ["prediction"]
            each = values.reshape(len(values), len(names)).T
            return frame_like(x, columns | dict(zip(names, each, strict=True)))
        if values.ndim == 1:
            values = np.column_stack([1 - values, values])
        likeliest = np.where(np.isnan(values[:, 0]), -1, values.argmax(axis=1))
        columns["prediction"] = np.array([*self.classes, None])[likeliest].tolist()
        for name, chances in zip(self.classes, values.T, strict=True):
            columns[f"probability.{name}"] = chances
        return frame_like(x, columns)

    @follows_alias
    def score(
        self,
        x: Any,
        y: Any = None,
        rule: Rule | None = None,
        *,
        lambda_: float | None = None,
        alpha: float | None = None,
        offset: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        event: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> dict[str, Any]:
        """What `bezmap score --json` prints. Without `y`, the target is in `x`."""
        x = without_empty_columns(x, self._described.spec.builtin)
        columns = self._columns(
            x, target=y, offset_column=offset, event_column=event, strata_column=strata
        )
        if sample_weight is not None:
            columns.append(column_of(_SCORED_WEIGHT, sample_weight))
        response = self._channel.call(
            "Score",
            session=self._pinned,
            weight_column=None if sample_weight is None else _SCORED_WEIGHT,
            **_pack(x, columns, slice(None)),
            **model_fields(rule, lambda_, alpha),
        )
        own, null = (
            {
                measure.name: getattr(measure, field)
                if measure.HasField(field)
                else None
                for measure in response.measures
            }
            for field in ("value", "null_value")
        )
        return {"rows": response.rows, **own, "null": null}

    @follows_alias
    def export(
        self,
        path: FilePath,
        rule: Rule | None = None,
        *,
        lambda_: float | None = None,
        alpha: float | None = None,
        table: str | None = None,
        keep: Sequence[str] = (),
    ) -> Model:
        """Writes one model as .sql or .onnx, and returns it."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".sql", ".onnx"):
            raise ValueError("a model is written as .sql or .onnx; save() writes a map")
        response = self._channel.call(
            "ExportModel",
            session=self._pinned,
            format=f"FORMAT_{suffix[1:].upper()}",
            table=table,
            keep=keep,
            **model_fields(rule, lambda_, alpha),
        )
        write_file(path, response.content)
        return self._model(response.model)
