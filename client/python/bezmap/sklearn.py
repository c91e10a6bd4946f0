"""Estimators that stand in for scikit-learn's ElasticNetCV and LogisticRegressionCV.

Both take their namesakes' parameters, as docs/python.md describes, and these:

rule : "min", "1se" or "aicc". The model that it picks is solved exactly.
standardize : whether to penalize standardized coefficients, as glmnet does.
tolerance, max_samples : for the map. They do not change the chosen model.
server : an address or a Client, with workers. By default, this process.
"""

import copy
import warnings
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from bezmap._answers import Model
from bezmap._client import Client
from bezmap._estimator import Splits, Tuned
from bezmap._handle import Rule
from bezmap._session import Session
from bezmap._tables import Array

# Each scorer's measure, and the score as constant + factor * measure.
_MEASURES = {
    "accuracy": ("misclassification", 1, -1),
    "roc_auc": ("auc", 1, -1),
    "neg_log_loss": ("deviance", 0, -0.5),
}


def _is_grid(values: Any) -> bool:
    return values is not None and np.ndim(values) > 0


def _listed(ratios: Any) -> list[Any]:
    return [None] if ratios is None else np.ravel(ratios).astype(float).tolist()


class ElasticNetCV(RegressorMixin, Tuned):  # type: ignore[misc]
    """The elastic net, tuned over all of alpha and l1_ratio unless they are given.

    Fitting sets coef_, intercept_, alpha_, l1_ratio_, alphas_, mse_path_, and cv_mean_,
    the chosen model's squared error.
    """

    def __init__(
        self,
        *,
        l1_ratio: Any = None,
        alphas: Any = None,
        n_alphas: int = 100,
        eps: float = 1e-3,
        fit_intercept: bool = True,
        cv: Any = None,
        positive: bool = False,
        rule: Rule = "min",
        standardize: bool = False,
        tolerance: float = 0.03,
        max_samples: int = 1000,
        server: str | Client | None = None,
        precompute: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        copy_X: bool = True,
        verbose: int = 0,
        n_jobs: int | None = None,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        given = locals()
        for name in self._get_param_names():
            setattr(self, name, given[name])

    def _path(self, session: Session, ratio: float) -> Array:
        if _is_grid(self.alphas):
            return np.sort(np.asarray(self.alphas, float))[::-1]
        top = session.lambda_max / max(ratio, 1e-3)
        return np.geomspace(top, top * self.eps, self.alphas or self.n_alphas)

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        x, y = self._validate(X, y, y_numeric=True)
        on_grid = _is_grid(self.alphas)
        ratios = _listed(0.5 if on_grid and self.l1_ratio is None else self.l1_ratio)
        splits = self._splits(x, y, groups)
        with self._session(
            x,
            y,
            folds=splits,
            sample_weight=self._weights(sample_weight, len(y)),
            alpha=ratios[0] if len(ratios) == 1 else None,
        ) as session:
            if not on_grid:
                model = self._search(session, ratios)
                ratios = [model.alpha] if ratios == [None] else ratios
            paths = np.array([self._path(session, ratio) for ratio in ratios])
            errors = np.array(list(map(session.cross_validate, paths, ratios)))
            if on_grid:
                ratio, strength = self._pick(errors)
                self.alpha_, self.l1_ratio_ = paths[ratio, strength], ratios[ratio]
                model = session.at(self.alpha_, self.l1_ratio_, exact=True)
            else:
                self.alpha_ = model.lambda_
                self.l1_ratio_ = min(ratios, key=lambda a: abs(a - model.alpha))
            self._keep(session)
        self.coef_, self.intercept_ = self._coefficients(model, 1)[0], model.intercept
        self.cv_mean_ = model.cv_mean
        self.alphas_ = paths[0] if on_grid or len(ratios) == 1 else paths
        self.mse_path_ = np.squeeze(self._by_split(errors, splits))
        return self

    def predict(self, X: Any) -> Array:
        return self._linear(X)


class LogisticRegressionCV(ClassifierMixin, Tuned):  # type: ignore[misc]
    """Elastic-net logistic regression, which is multinomial for more than two classes.

    Fitting sets classes_, coef_, intercept_, Cs_, l1_ratios_ and scores_, and for each
    row of coef_, C_, l1_ratio_ and cv_mean_.
    """

    def __init__(
        self,
        *,
        Cs: Any = 10,
        l1_ratio: Any = None,
        l1_ratios: Any = None,
        penalty: str | None = None,
        scoring: Any = None,
        class_weight: Any = None,
        fit_intercept: bool = True,
        cv: Any = None,
        positive: bool = False,
        rule: Rule = "min",
        standardize: bool = False,
        tolerance: float = 0.03,
        max_samples: int = 1000,
        server: str | Client | None = None,
        refit: bool = True,
        multi_class: str = "auto",
        dual: bool = False,
        solver: str = "lbfgs",
        tol: float = 1e-4,
        max_iter: int = 100,
        intercept_scaling: float = 1.0,
        verbose: int = 0,
        n_jobs: int | None = None,
        random_state: Any = None,
        use_legacy_attributes: bool = True,
    ) -> None:
        given = locals()
        for name in self._get_param_names():
            setattr(self, name, given[name])

    def _ratios(self, on_grid: bool) -> list[Any]:
        if self.penalty not in (None, "l1", "l2", "elasticnet"):
            raise ValueError(f"penalty is {self.penalty!r}, not l1, l2 or elasticnet")
        if self.penalty in ("l1", "l2"):
            return [float(self.penalty == "l1")]
        given = self.l1_ratio if self.l1_ratios is None else self.l1_ratios
        return _listed(0 if on_grid and given is None else given)

    def _class_weights(self, y: Any, weights: Array) -> Array:
        codes = np.searchsorted(self.classes_, y)
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            totals = np.bincount(codes, weights)
            factors = totals.mean() / np.where(totals > 0, totals, 1)
        else:
            factors = compute_class_weight(
                self.class_weight, classes=self.classes_, y=y
            )
        return np.asarray(weights * factors[codes])

    def _take(self, model: Model) -> None:
        self.intercept_ = np.atleast_1d(np.asarray(model.intercept, float))
        self.coef_ = self._coefficients(model, len(self.intercept_))

    def _score_by_hand(
        self, x: Any, y: Any, splits: Splits, ratios: list[Any], **options: Any
    ) -> Array:
        """For a scorer that is none of the measures, each fold's models are solved."""
        scorer, trial = get_scorer(self.scoring), copy.copy(self)
        if hasattr(trial, "feature_names_in_"):
            del trial.feature_names_in_
        weights = options.pop("sample_weight")
        scores = np.empty((len(ratios), len(self.Cs_), len(splits)))
        for fold, (training, held) in enumerate(splits):
            own = weights[training]
            codes = np.searchsorted(self.classes_, y[training])
            with self._session(
                x[training], codes, sample_weight=own, folds=2, skip_map=True, **options
            ) as session:
                for r, c in np.ndindex(scores.shape[:2]):
                    strength = 1 / (self.Cs_[c] * own.sum())
                    trial._take(session.at(strength, ratios[r], exact=True))
                    scores[r, c, fold] = scorer(trial, x[held], y[held])
        return scores

    def _check_honoured(self) -> None:
        if not self.refit:
            warnings.warn("refit=False is ignored: the model is refitted", stacklevel=3)
        if self.multi_class == "ovr" and len(self.classes_) > 2:
            warnings.warn(
                "multi_class='ovr' is ignored; use OneVsRestClassifier", stacklevel=3
            )

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        x, y = self._validate(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("the target has only one class")
        self._check_honoured()
        on_grid = _is_grid(self.Cs)
        self.Cs_ = np.array(self.Cs, float) if on_grid else np.logspace(-4, 4, self.Cs)
        scoring = self.scoring or ("accuracy" if on_grid else "neg_log_loss")
        by_hand = not isinstance(scoring, str) or scoring not in _MEASURES
        measure, constant, factor = _MEASURES["neg_log_loss" if by_hand else scoring]
        on_grid |= by_hand
        ratios, splits = self._ratios(on_grid), self._splits(x, y, groups)
        weights = self._class_weights(y, self._weights(sample_weight, len(y)))
        options: dict[str, Any] = {
            "family": "binomial" if len(self.classes_) == 2 else "multinomial",
            "sample_weight": weights,
            "alpha": ratios[0] if len(ratios) == 1 else None,
        }
        with self._session(
            x, codes, folds=splits, measure=measure, **options
        ) as session:
            if not on_grid:
                model = self._search(session, ratios)
                ratios = [model.alpha] if ratios == [None] else ratios
            if by_hand:
                scores = self._score_by_hand(x, y, splits, ratios, **options)
            else:
                # C weighs the sum of the losses, and a split has fewer of them.
                trained = np.mean([weights[training].sum() for training, _ in splits])
                path = 1 / (self.Cs_ * trained)
                errors = np.array([session.cross_validate(path, a) for a in ratios])
                scores = constant + factor * self._by_split(errors, splits)
            if on_grid:
                order = np.argsort(self.Cs_)
                best, place = self._pick(-scores[:, order])
                ratio, inverse = ratios[best], self.Cs_[order[place]]
                model = session.at(1 / (inverse * weights.sum()), ratio, exact=True)
            else:
                ratio = min(ratios, key=lambda a: abs(a - model.alpha))
                inverse = (
                    1 / (model.lambda_ * weights.sum()) if model.lambda_ else np.inf
                )
            self._keep(session)
        self._take(model)
        self._report(inverse, ratio, ratios, model, scores.T)
        return self

    def _report(
        self, inverse: Any, ratio: Any, ratios: Any, model: Model, scores: Array
    ) -> None:
        """`scores` are by split, C and ratio."""
        self.l1_ratios_ = np.array(ratios)
        if not self.use_legacy_attributes:
            self.C_, self.l1_ratio_ = inverse, ratio
            self.cv_mean_: Any = model.cv_mean
            self.scores_: Any = scores.transpose(0, 2, 1)
            return
        count = len(self.coef_)
        self.C_, self.l1_ratio_, self.cv_mean_ = np.outer(
            [inverse, ratio, model.cv_mean], np.ones(count)
        )
        if self.l1_ratios is None and len(ratios) == 1:
            scores = scores[:, :, 0]
        self.scores_ = dict.fromkeys(self.classes_[-count:], scores)

    def decision_function(self, X: Any) -> Array:
        scores = self._linear(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _log_odds(self, x: Any) -> Array:
        scores = self._linear(x)
        return np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Any:
        likeliest = self._log_odds(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> Array:
        return np.asarray(softmax(self._log_odds(X), axis=1))

    def predict_log_proba(self, X: Any) -> Array:
        return np.asarray(np.log(self.predict_proba(X)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        weighted = {} if sample_weight is None else {"sample_weight": sample_weight}
        return float(get_scorer(self.scoring or "accuracy")(self, X, y, **weighted))
