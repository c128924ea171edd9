"""The columns of a fit's tables, against NumPy and ArviZ."""

from html.parser import HTMLParser

import numpy as np
import pytest
from arviz_stats.base import array_stats
from glmm_support import quick, survey

MARKUP = "<script>alert(1)</script> $x$ &amp;"
DATA = survey().replace({"kind": {"w": MARKUP}})


@pytest.fixture(scope="module")
def fit():
    return quick("count ~ x + kind + (1 | g)", DATA, "poisson", n_iter=402)


def test_medians(fit):
    np.testing.assert_allclose(fit.predict()["median"], np.median(fit.predict_draws(), axis=0))
    np.testing.assert_allclose(fit.predict(by="g")["median"], np.median(fit.predict_draws(by="g"), axis=0))
    np.testing.assert_allclose(fit.effects("g")["median"], fit.effect_draws("g").median())


def test_monte_carlo_errors_match_arviz(fit):
    for name, error in fit.summary()["mcse"].items():
        assert error == pytest.approx(array_stats.mcse(fit[name].reshape(2, -1), method="mean"), rel=1e-6)


def test_ratios_lead_with_the_median_and_take_a_unit(fit):
    table = fit.ratios(unit={"x": -10})
    assert list(table) == ["median", "lower", "upper", "mean", "sd", "unit"]
    np.testing.assert_allclose(table.loc["x"][:3], np.quantile(np.exp(-10 * fit["x"]), [0.5, 0.025, 0.975]))
    assert table.loc["Intercept", "median"] == fit.ratios().loc["Intercept", "median"]
    with pytest.raises(ValueError, match="unknown coefficient 'z'"):
        fit.ratios(unit={"z": 2})


def test_vcov(fit):
    names = list(fit.coef().index)
    np.testing.assert_allclose(fit.vcov().loc[names, names], np.cov([fit[name] for name in names]))


def test_labels_stay_text_in_a_notebook(fit):
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(quick("count ~ 0 + kind", DATA, "poisson")._repr_html_())
    assert "table" in tags
    assert "script" not in tags
    assert f"kind[{MARKUP}]" in texts
