"""The line-fault model as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.lines.model.diagnosis import Diagnosis
from gridwhy.lines.model.settings import Settings
from gridwhy.lines.recipes import Method
from gridwhy.lines.sources.svm import Kernel
from gridwhy.lines.training import train
from gridwhy.records.recording import Recording


class LineFaultClassifier(ClassifierMixin, BaseEstimator):
    """X is a list of recordings, or an array of records x samples or records x channels x samples.

    For an array, `channels` gives each channel's role (Ia Ib Ic I0 Va Vb Vc U0), and `rate` and `frequency` are in
    hertz. The trained `LineModel` is `model_`.
    """

    def __init__(
        self,
        method: Method = "best",
        *,
        channels: Sequence[str] = ("I0",),
        rate: float | None = None,
        frequency: float = 50.0,
        kernel: Kernel = "rbf",
        layers: tuple[int, ...] = (),
        pretrain: bool = True,
        select: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.method = method
        self.channels = channels
        self.rate = rate
        self.frequency = frequency
        self.kernel = kernel
        self.layers = layers
        self.pretrain = pretrain
        self.select = select
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> "LineFaultClassifier":
        settings = Settings(self.method, self.random_state, self.kernel, self.layers, self.pretrain, self.select)
        self.classes_, numbers = np.unique(y, return_inverse=True)
        self.model_ = train(self._recordings(X), [str(self.classes_[number]) for number in numbers], groups, settings)
        return self

    def diagnose(self, X: Any) -> list[Diagnosis]:
        """Each record's verdict with its status, reasons and fusion."""
        check_is_fitted(self)
        return [self.model_.diagnose(recording) for recording in self._recordings(X)]

    def predict_proba(self, X: Any) -> Array:
        probabilities = np.array([diagnosis.fusion.probabilities for diagnosis in self.diagnose(X)])
        return probabilities[:, [self.model_.classes.index(str(name)) for name in self.classes_]]

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _recordings(self, X: Any) -> list[Recording]:
        if len(X) and all(isinstance(record, Recording) for record in X):
            return list(X)
        waves = np.asarray(X, dtype=float)
        waves = waves[:, None] if waves.ndim == 2 else waves
        if waves.ndim != 3 or not waves.size or waves.shape[1] != len(self.channels):
            raise GridwhyError(
                f"X must be recordings, or an array of records x {len(self.channels)} channels x samples."
            )
        if not self.rate or self.rate <= 0:
            raise GridwhyError("An array does not say how fast it was sampled. Give `rate`, in hertz.")
        return [
            Recording.of(
                f"row {row}", dict(zip(self.channels, own, strict=True)), rate=self.rate, frequency=self.frequency
            )
            for row, own in enumerate(waves)
        ]
