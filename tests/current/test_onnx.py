"""The models of test_exports.py in onnxruntime, which Debian 12 lacks."""

import numpy as np
import onnxruntime
from test_exports import FRESH, TEXT, assert_same, model

__all__ = ["model"]


def test_onnxruntime_answers_as_predict(model):
    folder, printed = model
    session = onnxruntime.InferenceSession(folder / "m.onnx")
    inputs = {
        each.name: np.array([[row[TEXT] or ""] for row in FRESH], object)
        if each.name == TEXT
        else np.array([[row[each.name]] for row in FRESH], float)
        for each in session.get_inputs()
    }
    names = [each.name for each in session.get_outputs()]
    values = [own.ravel() for own in session.run(None, inputs)]
    assert_same(dict(zip(names, values, strict=True)), printed)
