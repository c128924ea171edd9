"""A simulated monthly count series with a trend, a season and gaps, forecast a year ahead.

Writes forecast.png to the current folder.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import gibbous


def simulate(rng):
    months = pd.date_range("2014-01-01", "2023-12-01", freq="MS")
    trend = 4.5 + rng.normal(0, 0.02, len(months)).cumsum()
    mean = np.exp(trend + 0.25 * np.cos(2 * np.pi * months.month / 12))
    series = pd.DataFrame({"month": months, "crashes": rng.negative_binomial(100, 100 / (100 + mean))})
    return series.drop(index=[*range(40, 47), 80])


series = simulate(np.random.default_rng(1))
past, future = series[:-12], series[-12:]

fit = gibbous.glmm("crashes ~ rw1(month) + seasonal(month, period=12)", past, "neg_binomial_2", seed=1)
print(fit, fit.check(), sep="\n\n")

every_month = pd.DataFrame(index=pd.date_range(series["month"].min(), series["month"].max(), freq="MS"))
forecast = fit.predict(every_month.assign(month=every_month.index), scale="count")
print(forecast.tail(12).round(1))
print("Next year's total:", fit.predict(future, scale="count", aggregate="sum").round(), sep="\n")

_, (top, bottom) = plt.subplots(2, figsize=(8, 6), sharex=True, layout="constrained")
top.fill_between(
    forecast.index, forecast["lower"], forecast["upper"], alpha=0.25, label="95% predictive interval"
)
top.plot(past["month"], past["crashes"], ".", label="fitted")
top.plot(future["month"], future["crashes"], ".", label="held out")
top.set_ylabel("crashes")
top.legend(frameon=False, ncols=3)
fit.plot_time("rw1_month", exponentiate=True, ax=bottom).figure.savefig("forecast.png")
