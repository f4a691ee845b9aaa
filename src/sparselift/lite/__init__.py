"""Prediction and explanation in plain Python and NumPy, with the compiled path's answers.

It needs only NumPy and safetensors, compiles nothing, and starts at once. Its private modules are
also the readable reference that the classifier's kernels are tested against.
"""

from sparselift.lite._predictor import Predictor, load

__all__ = ["Predictor", "load"]
