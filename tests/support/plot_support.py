"""Data with a label that matplotlib must not read as mathematics, and a way to draw a plot."""

import io

import pandas as pd
from glmm_support import PATH, survey

NOT_MATHEMATICS = r"$\nonsense{$"
DATA = survey().replace({"g": {"p": NOT_MATHEMATICS}})
PLACES = pd.DataFrame({"east": [4, 3, 2, 1, 0], "north": 0, "name": list(PATH)[::-1]})


def rendered(ax):
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
    return ax
