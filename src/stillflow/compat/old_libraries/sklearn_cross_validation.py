"""`sklearn.cross_validation`, whose splitters took the data when they were made and were then iterated."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import model_selection
from sklearn.utils import check_random_state

cross_val_predict = model_selection.cross_val_predict
cross_val_score = model_selection.cross_val_score
permutation_test_score = model_selection.permutation_test_score
train_test_split = model_selection.train_test_split


class _Splits:
    def __init__(self, splitter: Any, n: int, y: Any = None, groups: Any = None) -> None:
        self.n = n
        self._splitter = splitter
        self._data = np.empty((n, 0)), y, groups

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return self._splitter.split(*self._data)

    def __len__(self) -> int:
        return self._splitter.get_n_splits(*self._data)


class _Folds(_Splits):
    """The folds were drawn once, so every pass over them is the same."""

    def __init__(self, test_folds: np.ndarray, n_folds: int) -> None:
        super().__init__(model_selection.PredefinedSplit(test_folds), len(test_folds))
        self.test_folds, self.n_folds = test_folds, n_folds


def _fold_of_each(n: int, n_folds: int, random_state: Any) -> np.ndarray:
    folds = np.empty(n, int)
    splitter = model_selection.KFold(n_folds, shuffle=random_state is not None, random_state=random_state)
    for fold, (_, test) in enumerate(splitter.split(folds)):
        folds[test] = fold
    return folds


class KFold(_Folds):
    def __init__(self, n: int, n_folds: int = 3, shuffle: bool = False, random_state: Any = None) -> None:
        super().__init__(_fold_of_each(n, n_folds, check_random_state(random_state) if shuffle else None), n_folds)


class StratifiedKFold(_Folds):
    """Each class was split by itself, which gives other folds than today's class of this name."""

    def __init__(self, y: Any, n_folds: int = 3, shuffle: bool = False, random_state: Any = None) -> None:
        labels = np.asarray(y)
        if labels.ndim != 1:
            raise ValueError(f"y should hold one label for each sample, but has shape {labels.shape}")
        generator = check_random_state(random_state) if shuffle else None
        folds = np.empty(len(labels), int)
        for label, count in zip(*np.unique(labels, return_counts=True)):
            folds[labels == label] = _fold_of_each(max(count, n_folds), n_folds, generator)[:count]
        super().__init__(folds, n_folds)


class ShuffleSplit(_Splits):
    def __init__(
        self, n: int, n_iter: int = 10, test_size: Any = 0.1, train_size: Any = None, random_state: Any = None
    ) -> None:
        options = {"test_size": test_size, "train_size": train_size, "random_state": random_state}
        super().__init__(model_selection.ShuffleSplit(n_iter, **options), n)


class StratifiedShuffleSplit(_Splits):
    def __init__(
        self, y: Any, n_iter: int = 10, test_size: Any = 0.1, train_size: Any = None, random_state: Any = None
    ) -> None:
        options = {"test_size": test_size, "train_size": train_size, "random_state": random_state}
        super().__init__(model_selection.StratifiedShuffleSplit(n_iter, **options), len(y), y)


class LeaveOneOut(_Splits):
    def __init__(self, n: int) -> None:
        super().__init__(model_selection.LeaveOneOut(), n)


class LeavePOut(_Splits):
    def __init__(self, n: int, p: int) -> None:
        super().__init__(model_selection.LeavePOut(p), n)


class LeaveOneLabelOut(_Splits):
    def __init__(self, labels: Any) -> None:
        super().__init__(model_selection.LeaveOneGroupOut(), len(labels), groups=labels)
