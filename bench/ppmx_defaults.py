"""Five-fold held-out prediction of ppmx at its defaults, and with one setting changed at a time.

Needs scikit-learn and statsmodels, for the data sets that they ship.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn import datasets as sklearn_data
from statsmodels import datasets as statsmodels_data

import gibbous

CONTROL = {"n_iter": 150, "warmup": 50, "n_chains": 1, "n_threads": 1, "seed": 1}


def tables():
    """Each table has its response in the column y."""
    penguins = gibbous.datasets.penguins().dropna(subset="body_mass_g").drop(columns=["species", "year"])
    x, y = sklearn_data.make_friedman1(300, noise=1, random_state=0)
    schools = statsmodels_data.star98.load_pandas().data
    found = {
        "penguins": (penguins, "body_mass_g"),
        "diabetes": (sklearn_data.load_diabetes(as_frame=True).frame, "target"),
        "wine": (sklearn_data.load_wine(as_frame=True).data, "alcohol"),
        "iris": (sklearn_data.load_iris(as_frame=True).data, "sepal length (cm)"),
        "crime": (statsmodels_data.statecrime.load_pandas().data.drop(columns="violent"), "murder"),
        "engel": (statsmodels_data.engel.load_pandas().data, "foodexp"),
        "schools": (schools.iloc[:, 2:13].assign(y=schools.NABOVE / (schools.NABOVE + schools.NBELOW)), "y"),
        "friedman": (pd.DataFrame(x).rename(columns=str).assign(y=y), "y"),
    }
    return {name: table.rename(columns={response: "y"}) for name, (table, response) in found.items()}


def held_out(table, covariate=None, response=None, exponent=None, **settings):
    """RMSE over the response's sd, and the mean log density of the standardised response."""
    covariates = [name for name in table if name != "y"]
    continuous = [name for name in covariates if table[name].dtype.kind in "if" and table[name].nunique() > 2]
    similarity = dict.fromkeys(continuous, covariate or {}) | {"y": response or {}}
    coarsen = None if exponent is None else len(covariates) ** -exponent
    fold, parts = np.arange(len(table)) % 5, []
    for k in range(5):
        fit = gibbous.ppmx(
            table[fold != k], "y", covariates, similarity=similarity, coarsen=coarsen, **CONTROL | settings
        )
        parts.append(fit.predict(table[fold == k]).assign(y=table.y[fold == k].to_numpy()))
    scored, sd = pd.concat(parts), table.y.std()
    return np.sqrt(((scored["mean"] - scored.y) ** 2).mean()) / sd, scored.log_density.mean() + np.log(sd)


CHANGES = {
    "defaults": {},
    "v = 0.05": {"covariate": {"v": 0.05}},
    "v = 0.5": {"covariate": {"v": 0.5}},
    "fixed_v = False": {"covariate": {"fixed_v": False}},
    "coarsen = 1": {"exponent": 0},
    "coarsen = 1 / p": {"exponent": 1},
    "response S0 = 1": {"response": {"S0": 1}},
    "DirichletProcess(3)": {"process": gibbous.DirichletProcess(3)},
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", gibbous.ConvergenceWarning)
    data = tables()
    print(f"{'RMSE / sd':28}", *(f"{name:>8}" for name in data), "    mean  log density")
    for label, change in CHANGES.items():
        errors, densities = np.transpose([held_out(table, **change) for table in data.values()])
        print(f"{label:28}", *(f"{e:8.3f}" for e in [*errors, errors.mean(), densities.mean()]), flush=True)
