"""Estimators that stand in for scikit-learn's ElasticNetCV and LogisticRegressionCV."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils import check_array, validation
from sklearn.utils.multiclass import check_classification_targets

from bezmap._client import Client, fresh_name, load_bytes, local
from bezmap._session import Model, Rule, Session
from bezmap._tables import Array


class _Tuned(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        l1_ratio: float | None = None,
        cv: Any = None,
        rule: Rule = "min",
        positive: bool = False,
        standardize: bool = False,
        tolerance: float = 0.03,
        max_samples: int = 1000,
        server: str | Client | None = None,
    ) -> None:
        """
        Parameters
        ----------
        l1_ratio : the L1 penalty's share, or None to search them all.
        cv : as in scikit-learn, if it holds each row out exactly once.
        rule : "min", "1se" or "aicc". The model that it picks is solved exactly.
        standardize : whether to penalize standardized coefficients, as glmnet does.
        tolerance, max_samples : for the map. They do not change the chosen model.
        server : an address or a Client, with workers. By default, a private one.
        """
        self.l1_ratio = l1_ratio
        self.cv = cv
        self.rule = rule
        self.positive = positive
        self.standardize = standardize
        self.tolerance = tolerance
        self.max_samples = max_samples
        self.server = server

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

    def _folds(self, x: Any, y: Any) -> Any:
        folds, times = np.zeros((2, len(y)), int)
        for fold, (training, held) in enumerate(
            check_cv(self.cv, y, classifier=is_classifier(self)).split(x, y)
        ):
            folds[held] = fold
            times[held] += 1 if len(training) + len(held) == len(y) else 2
        if (times != 1).any():
            raise ValueError(
                "cv must hold each row out once, and train on all the others"
            )
        return folds

    def _tune(
        self, x: Any, y: Any, folds: Any, weights: Any, family: str
    ) -> tuple[Model, bytes]:
        if weights is not None:
            weights = check_array(weights, ensure_2d=False, dtype=np.float64)
            if not weights.any():
                raise ValueError("every sample_weight is zero")
        client = (
            Client(self.server)
            if isinstance(self.server, str)
            else self.server or local()
        )
        session = client.tune(
            fresh_name(),
            x,
            y,
            family=family,
            lower=0 if self.positive else None,
            sample_weight=weights,
            folds=folds,
            standardize=self.standardize,
            alpha=self.l1_ratio,
            tolerance=self.tolerance,
            max_samples=self.max_samples,
        )
        try:
            if notice := session.wait().notice:
                warnings.warn(notice, ConvergenceWarning, stacklevel=3)
            return session.select(self.rule), session.to_bytes()
        finally:
            session.delete()

    def _linear(self, x: Any) -> Array:
        validation.check_is_fitted(self)
        return np.asarray(
            self._validate(x, reset=False) @ self.coef_.T + self.intercept_
        )


class ElasticNetCV(RegressorMixin, _Tuned):  # type: ignore[misc]
    """The elastic net, tuned over all of alpha and l1_ratio.

    Fitting sets coef_, intercept_, alpha_, l1_ratio_, and cv_mean_, the squared error.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y = self._validate(X, y, y_numeric=True)
        model, self._map_file = self._tune(
            x, y, self._folds(x, y), sample_weight, "gaussian"
        )
        self.coef_, self.intercept_ = model.solution, model.intercept
        self.alpha_, self.l1_ratio_, self.cv_mean_ = (
            model.lambda_,
            model.alpha,
            model.cv_mean,
        )
        return self

    def predict(self, X: Any) -> Array:
        return self._linear(X)

    def load_map(self) -> Session:
        """The models at every other alpha and l1_ratio."""
        return load_bytes(self._map_file)


class LogisticRegressionCV(ClassifierMixin, _Tuned):  # type: ignore[misc]
    """Elastic-net logistic regression, tuned by deviance.

    With more than two classes, each has a model against the rest. Fitting sets
    classes_, and each model's coef_, intercept_, C_, l1_ratio_ and cv_mean_.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y = self._validate(X, y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("the target has only one class")
        folds, modelled = (
            self._folds(x, y),
            self.classes_[1:] if len(self.classes_) == 2 else self.classes_,
        )
        tuned = [
            self._tune(x, y == label, folds, sample_weight, "binomial")
            for label in modelled
        ]
        models, self._map_files = zip(*tuned, strict=True)
        self.coef_, self.intercept_, self.l1_ratio_, self.cv_mean_, strengths = (
            np.array([getattr(model, name) for model in models], float)
            for name in ("solution", "intercept", "alpha", "cv_mean", "lambda_")
        )
        with np.errstate(divide="ignore"):
            self.C_ = 1 / (
                strengths
                * (len(y) if sample_weight is None else np.asarray(sample_weight).sum())
            )
        return self

    def decision_function(self, X: Any) -> Array:
        scores = self._linear(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _scores(self, x: Any) -> Array:
        scores = self._linear(x)
        return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Any:
        likeliest = self._scores(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> Array:
        chances = expit(self._scores(X))
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def predict_log_proba(self, X: Any) -> Array:
        return np.asarray(np.log(self.predict_proba(X)))

    def load_map(self, model: int = 0) -> Session:
        """The models at every other strength and l1_ratio, for one row of coef_."""
        return load_bytes(self._map_files[model])
