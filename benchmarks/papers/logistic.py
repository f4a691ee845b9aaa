"""The DisC paper's classifier: logistic regression of each class against the rest."""

import numpy as np
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

COSTS = [0.01, 0.1, 1, 10, 100]


def logistic(rows, labels, train, test, *, intercept=False):
    """Predictions for the test rows. Each class takes the C that two unshuffled folds prefer."""
    x, y = rows[train], labels[train]
    halves = [(x[a], a, x[b], b) for a, b in StratifiedKFold(2).split(y, y)]
    classes = np.unique(y)

    def scores(label):
        inside, right = y == label, np.zeros(len(COSTS))
        for x_fit, fit, x_held, held in halves:
            model = _model(x, intercept)
            for i, cost in enumerate(COSTS):
                right[i] += (
                    model.set_params(C=cost).fit(x_fit, inside[fit]).score(x_held, inside[held])
                )
        model = _model(x, intercept).set_params(C=COSTS[right.argmax()])
        return model.fit(x, inside).decision_function(rows[test])

    if len(classes) == 2:
        return classes[(scores(classes[1]) > 0).astype(int)]
    return classes[np.argmax([scores(label) for label in classes], axis=0)]


def _model(x, intercept):
    """The authors' liblinear for counts. On dense rows, L-BFGS solves the same problem faster."""
    if sp.issparse(x):
        dual = x.shape[0] < x.shape[1]
        return LogisticRegression(
            solver="liblinear", dual=dual, fit_intercept=intercept, random_state=0
        )
    return LogisticRegression(fit_intercept=intercept, warm_start=True, max_iter=200)
