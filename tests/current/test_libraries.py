"""The Python package beside libraries that Debian lacks."""

import mlflow.sklearn
import numpy as np
import pandas as pd
import polars as pl
import pytest
from harness import PENGUINS
from sklearn.datasets import load_iris

import bezmap
from bezmap.sklearn import ElasticNetCV, LogisticRegressionCV


def test_polars_gives_what_pandas_gives():
    known = pl.read_csv(PENGUINS, null_values="NA").drop_nulls("body_mass_g")
    frames = (
        known.with_columns(pl.col("island").cast(pl.Categorical)),
        pd.read_csv(PENGUINS).dropna(subset="body_mass_g"),
    )
    found = []
    for number, frame in enumerate(frames):
        session = bezmap.local().tune(
            f"frame-{number}", frame, "body_mass_g", impute=True
        )
        session.wait()
        found.append(session.predict_frame(frame, keep=["species"]))
        assert type(found[-1]) is type(frame)
    np.testing.assert_allclose(*(own["prediction"].to_numpy() for own in found))


@pytest.mark.parametrize(
    "estimator", [ElasticNetCV(), LogisticRegressionCV()], ids=repr
)
@pytest.mark.filterwarnings("ignore")
def test_an_estimator_is_logged_to_mlflow_and_loaded(estimator, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    mlflow.set_tracking_uri(tmp_path.as_uri())
    mlflow.set_experiment("bezmap")
    x, y = load_iris(return_X_y=True)
    with mlflow.start_run():
        logged = mlflow.sklearn.log_model(
            estimator.fit(x, y),
            name="model",
            pip_requirements=["bezmap"],
            skops_trusted_types=[f"bezmap.sklearn.{type(estimator).__name__}"],
        )
    loaded = mlflow.sklearn.load_model(logged.model_uri)
    assert (loaded.predict(x) == estimator.predict(x)).all()
    assert loaded.load_map().select("min").exact
