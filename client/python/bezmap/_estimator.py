"""What the stand-ins for scikit-learn's estimators share."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils import check_array, validation

from bezmap._answers import Model
from bezmap._client import Client, fresh_name, load_bytes, local
from bezmap._session import Session
from bezmap._tables import Array

Splits = list[tuple[Any, Any]]


class Tuned(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        # Before 1.6 the check lets rows without weight move the others' folds, and
        # scikit-learn's own LogisticRegressionCV is excused from it too.
        excused = {"check_sample_weights_invariance": "zero weights move the folds"}
        return {"_xfail_checks": excused if is_classifier(self) else {}}

    def _validate(self, *data: Any, **options: Any) -> Any:
        # It became a function in scikit-learn 1.6.
        validate = (
            getattr(validation, "validate_data", None) or type(self)._validate_data
        )
        return validate(
            self, *data, accept_sparse=("csr", "csc"), dtype=np.float64, **options
        )

    def _splits(self, x: Any, y: Any, groups: Any) -> Splits:
        splitter = check_cv(self.cv, y, classifier=is_classifier(self))
        return list(splitter.split(x, y, groups))

    @staticmethod
    def _weights(sample_weight: Any, rows: int) -> Array:
        given = 1.0 if sample_weight is None else sample_weight
        if np.isscalar(given):
            given = np.full(rows, given)
        weights: Array = check_array(given, ensure_2d=False, dtype=np.float64)
        if weights.shape != (rows,):
            raise ValueError(f"sample_weight needs one value for each of {rows} rows")
        if not weights.any():
            raise ValueError("every sample_weight is zero")
        return weights

    @contextlib.contextmanager
    def _session(self, x: Any, y: Any, **options: Any) -> Iterator[Session]:
        client = (
            Client(self.server)
            if isinstance(self.server, str)
            else self.server or local()
        )
        session = client.tune(
            fresh_name(),
            x,
            y,
            feature_names=getattr(self, "feature_names_in_", None),
            lower=0 if self.positive else None,
            intercept=self.fit_intercept,
            standardize=self.standardize,
            tolerance=self.tolerance,
            max_samples=self.max_samples,
            **options,
        )
        try:
            if notice := session.wait().notice:
                warnings.warn(notice, ConvergenceWarning, stacklevel=4)
            yield session
        finally:
            session.delete()

    def _search(self, session: Session, ratios: Sequence[float | None]) -> Model:
        """The rule's model over every strength, at the best of these ratios."""
        if len(ratios) == 1:
            return session.select(self.rule)
        rule = "aicc" if self.rule == "aicc" else "min"
        figure = "aicc" if self.rule == "aicc" else "cv_mean"
        best = min(
            ratios,
            key=lambda a: getattr(session.select(rule, alpha=a), figure),  # type: ignore[arg-type]
        )
        return session.select(self.rule, alpha=best)

    def _pick(self, errors: Array) -> tuple[int, int]:
        """The ratio and strength, from errors by ratio, falling strength and fold."""
        if self.rule not in ("min", "1se"):
            raise ValueError(f"on a grid the rule is 'min' or '1se', not {self.rule!r}")
        means = errors.mean(axis=2)
        ratio, strength = np.unravel_index(means.argmin(), means.shape)
        if self.rule == "1se":
            own = errors[ratio, strength]
            ceiling = own.mean() + own.std() / np.sqrt(max(len(own) - 1, 1))
            strength = (means[ratio] <= ceiling).argmax()
        return int(ratio), int(strength)

    @staticmethod
    def _by_split(errors: Array, splits: Splits) -> Array:
        """A single held-out set is scored in parts."""
        return errors.mean(axis=-1, keepdims=True) if len(splits) == 1 else errors

    def _keep(self, session: Session) -> None:
        self._map_file = session.to_bytes()
        self.n_iter_ = session.status().samples

    def _coefficients(self, model: Model, predictors: int) -> Array:
        """A row for each predictor, with zeros for empty columns that were left out."""
        own = model.solution.reshape(-1, predictors).T
        if own.shape[1] == self.n_features_in_:
            return own
        # Each name is a column's number, and then perhaps a dot and a class.
        names = list(model.coefficients)[::predictors]
        whole = np.zeros((predictors, self.n_features_in_))
        whole[:, [int(name.partition(".")[0]) - 1 for name in names]] = own
        return whole

    def _linear(self, x: Any) -> Array:
        validation.check_is_fitted(self)
        return np.asarray(
            self._validate(x, reset=False) @ self.coef_.T + self.intercept_
        )

    def load_map(self, model: int = 0) -> Session:
        """The models at every other strength and l1_ratio. All classes share one."""
        return load_bytes(self._map_file)
