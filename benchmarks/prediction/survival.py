"""The held-out concordance of deaths in NHANES, beside two Cox models; and the risks' calibration.

Both rivals choose their setting on a third of the training subjects.
Run: python -m benchmarks.prediction.survival
"""

import warnings

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from statsmodels.duration.survfunc import SurvfuncRight

import metricsdr as ms
from benchmarks.markdown import markdown
from benchmarks.prediction.classification import real
from benchmarks.real_data import DATA
from metricsdr.inference.outcomes.concordance import concordance
from metricsdr.learners.targets import Times
from metricsdr.regression.hazards import HazardModel

MONTHS = 96


def score(Y, risks):
    return concordance(Y, risks[:, None], np.zeros(len(Y)))[0]


def cox(X, Y, penalty):
    def loss(slopes):
        value, gradient = target.likelihood(X @ slopes[:, None])
        return penalty * slopes @ slopes / 2 - value, penalty * slopes - X.T @ gradient[:, 0]

    target = Times(Y.times, Y.events)
    return minimize(loss, np.zeros(X.shape[1]), jac=True, method="L-BFGS-B").x


def rivals(table, parts, train):
    """Each rival's settings, as columns and a penalty."""
    axes = scale(PCA().fit(parts[train]).transform(parts))
    return {
        "Cox on components": [(np.c_[table, axes[:, :k]], 0) for k in (1, 2, 4, 8)],
        "ridge Cox": [(np.c_[table, scale(parts)], it) for it in (1, 10, 100, 1000)],
    }


def tuned(settings, Y, train, test):
    def held_out(X, penalty, fitted, new):
        return score(Y[new], X[new] @ cox(X[fitted], Y[fitted], penalty))

    inner = np.delete(train, np.s_[::3]), train[::3]
    return held_out(*max(settings, key=lambda it: held_out(*it, *inner)), train, test)


def compared(with_table):
    table, curves, died, _ = real.nhanes(with_table)
    months = pd.read_csv(DATA / "nhanes_activity" / "people.csv", index_col=0)["months"][died.index]
    X, Y = ms.Predictors(table, day=curves), ms.Survival(months.to_numpy(), died.to_numpy())
    plain = np.zeros((len(Y), 0)) if table is None else scale(table)
    scores, risks = [], np.zeros(len(Y))
    for train, test in real.folds(5)(Y.events, None):
        model, others = HazardModel().fit(X[train], Y[train]), rivals(plain, curves.values, train)
        found = {name: tuned(settings, Y, train, test) for name, settings in others.items()}
        scores.append({"ours": score(Y[test], model.predict(X[test]))} | found)
        risks[test] = model.predict_risk(X[test], MONTHS)[:, 0]
    gaps = []
    for rows in np.array_split(risks.argsort(), 5):
        curve = SurvfuncRight(Y.times[rows], Y.events[rows])
        gaps.append(abs(1 - curve.surv_prob[curve.surv_times <= MONTHS][-1] - risks[rows].mean()))
    worst = {f"worst fifth's gap from Kaplan-Meier at {MONTHS} months": max(gaps)}
    return {"table": with_table, "n": len(Y), **pd.DataFrame(scores).mean(), **worst}


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    print(markdown(pd.DataFrame(map(compared, (False, True))), 3))
