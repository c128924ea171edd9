import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gibbous

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

BRIEF = {"n_iter": 200, "n_chains": 2, "seed": 1}
GROUP = np.repeat([0, 1], [70, 50])
_rng = np.random.default_rng(2)
FRAME = pd.DataFrame(
    {
        "y": _rng.normal(100 + 30 * GROUP, 2),
        "apart": np.where(np.arange(120) % 10, _rng.normal(12 * GROUP), np.nan),
        "noise": _rng.normal(size=120),
        "kind": np.where(_rng.random(120) < 0.1 + 0.8 * GROUP, "b", "a"),
    },
    index=[f"row {i}" for i in range(120)],
)
PLAIN = FRAME.reset_index(drop=True)
SIDE = pd.Series(np.where(GROUP, "east", "$we$t"), FRAME.index)


@pytest.fixture(scope="module")
def fit():
    return gibbous.ppmx(FRAME, "y", **BRIEF)


@pytest.fixture(scope="module")
def certain():
    """A fit of modules whose every draw is GROUP."""
    data = gibbous.Data(GROUP)
    modules = [
        gibbous.ContinuosCovariatesModule(data, 1.0 * GROUP, True, v=1e-20),
        gibbous.CategoricalCovariatesModule(data, np.arange(120) % 3),
    ]
    return gibbous.sample_partitions(data, modules, **BRIEF)


@pytest.fixture(scope="module")
def scattered():
    return gibbous.sample_partitions(
        gibbous.Data(np.zeros(120, int)), [], gibbous.DirichletProcess(25), **BRIEF
    )


def test_importance_ranks_the_covariates(fit, certain):
    assert sorted(fit.importance().index) == ["apart", "kind", "noise"]
    assert fit.importance().idxmax() == "apart"
    importance = certain.importance(PLAIN.drop(columns="y"))
    assert importance.index.tolist() == ["apart", "kind", "noise"]
    assert importance["apart"] > 0.9 > 0.05 > importance["noise"]


def test_importance_is_epsilon_squared_and_allows_for_chance(certain, scattered):
    clipped = FRAME.y.clip(*FRAME.y.quantile([0.025, 0.975]))
    is_b = FRAME.kind == "b"
    for name, values in (("y", clipped), ("kind", 1.0 * is_b)):
        within = ((values - values.groupby(GROUP).transform("mean")) ** 2).sum() / 118
        assert certain.importance(PLAIN)[name] == pytest.approx(1 - within / values.var())
    assert certain.importance().to_dict() == pytest.approx({"modules[0]": 1, "modules[1]": 0})
    assert scattered.importance(PLAIN).max() < 0.03


def test_sure_clusters_have_the_textbook_intervals(certain):
    table = certain.profiles(data=PLAIN[::-1], level=0.9)
    for k in (0, 1):
        rows = FRAME[k == GROUP]
        t = stats.ttest_1samp(rows.y, 0).confidence_interval(0.9)
        assert table.loc[("y", k), ["lower", "upper"]].tolist() == pytest.approx(list(t), abs=0.05)
        beta = stats.beta(0.5 + (rows.kind == "b").sum(), 0.5 + (rows.kind == "a").sum()).interval(0.9)
        assert table.loc[("kind[b]", k), ["lower", "upper"]].tolist() == pytest.approx(list(beta), abs=0.012)
        assert table.loc[("apart", k), "observed"] == pytest.approx(rows.apart.mean())


def test_a_split_that_the_draws_do_not_support_shows_no_difference(certain):
    table = certain.profiles(partition=PLAIN.noise > 0, data=PLAIN).loc["noise"]
    assert np.ptp(table["observed"]) > 1 > 0.1 > np.ptp(table["mean"])


def test_any_partition_is_summarised_under_its_own_names(fit):
    side = SIDE.sample(frac=1, random_state=1)
    summary = fit.summary(partition=side)
    assert summary["size"].to_dict() == {"$we$t": 70, "east": 50}
    np.testing.assert_allclose(summary["y"], FRAME.y.groupby(GROUP).mean())
    assert fit.membership(partition=side)["cluster"].tolist() == SIDE.tolist()
    assert fit.certainty(partition=side).min() > 0.8
    predicted = fit.predict(FRAME.iloc[[1, -1]], partition=side)
    assert predicted["cluster"].tolist() == ["$we$t", "east"]
    assert predicted["p_east"].iloc[1] > 0.8
    assert fit.profiles(partition=side).index[1] == ("y", "east")


@pytest.mark.parametrize("loss", ["vi", "binder"])
def test_the_credible_ball_holds_its_share_of_the_draws(scattered, loss):
    ball = scattered.credible_ball(loss, 0.8)
    distances = np.array([gibbous.expected_loss([draw], ball.centre, loss) for draw in scattered.labels])
    inside = distances <= ball.radius + 1e-12
    assert (distances < ball.radius - 1e-12).mean() < 0.8 <= inside.mean()
    assert gibbous.expected_loss([ball.farthest], ball.centre, loss) == pytest.approx(ball.radius)
    counts = scattered.n_clusters[inside]
    assert (ball.coarsest.max() + 1, ball.finest.max() + 1) == (counts.min(), counts.max())
    assert "80% credible ball" in repr(ball)


def drawn(ax):
    ax.figure.canvas.draw()
    pytest.importorskip("matplotlib.pyplot").close(ax.figure)
    return ax


def test_profile_plots_show_every_cluster_with_its_interval(fit):
    pytest.importorskip("matplotlib")
    ax = drawn(fit.plot_profiles(partition=np.arange(120) % 45))
    assert len(ax.get_xticklabels()) == 45
    assert [len(lines.get_segments()) for lines in ax.collections[::2]] == [45] * 5


def test_scatter_plots_and_maps(fit, certain):
    pytest.importorskip("matplotlib")
    ax = drawn(fit.plot_scatter(partition=SIDE))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("apart", "y")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"\$we\$t (70)", "east (50)"]
    assert drawn(certain.plot_scatter()).get_ylabel() == "cluster"
    drawn(fit.plot_coclustering(partition=SIDE))
    places = pd.DataFrame({"id": FRAME.index, "east": GROUP, "north": FRAME.noise})[::-1]
    dots = drawn(fit.plot_map(places, on="id", partition=SIDE)).collections[0]
    assert (
        len(
            {
                (x, *colour[:3])
                for (x, _), colour in zip(dots.get_offsets(), dots.get_facecolors(), strict=True)
            }
        )
        == 2
    )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda fit: fit.summary(GROUP), TypeError, "partition="),
        (lambda fit: fit.summary(partition="kind"), TypeError, "a label for each item"),
        (lambda fit: fit.summary(partition=GROUP[:5]), ValueError, "partition has 5 labels"),
        (lambda fit: fit.summary(partition=FRAME.apart), ValueError, "not missing"),
        (lambda fit: fit.importance({"x": [1.0, 2]}), ValueError, "data has 2 rows"),
        (lambda fit: fit.profiles(level=95), ValueError, "level"),
        (lambda fit: fit.plot_scatter("appart"), ValueError, "Did you mean 'apart'"),
    ],
)
def test_bad_arguments(fit, call, error, message):
    with pytest.raises(error, match=message):
        call(fit)


@pytest.mark.parametrize(
    ("family", "more"), [("binomial", {"trials": "n"}), ("poisson", {"offset": np.zeros(120)})]
)
def test_counts_are_scored_from_the_users_own_columns(family, more, tmp_path):
    frame = FRAME[["apart"]].assign(k=np.random.default_rng(1).binomial(10, 0.2 + 0.5 * GROUP), n=10)
    gibbous.ppmx(frame, "k", ["apart"], family, **more, **BRIEF).extend(5).save(tmp_path / "fit")
    counts = gibbous.load(tmp_path / "fit")
    new = pd.DataFrame({"apart": 12.0, "k": [*range(11), np.nan], "n": 10, "offset": 0.0, "all": "rows"})
    predicted = counts.predict(new, partition=SIDE.to_numpy())
    assert 0.8 < np.exp(predicted["log_density"]).sum() < 1.02
    assert predicted["log_density"].idxmax() in (6, 7)
    assert np.isnan(predicted["log_density"].iloc[-1])
    assert "log_density" not in counts.predict(new.drop(columns="k"))
    assert len(counts.model.predict(new, by="all")) == 1
    assert counts.risk(partition=SIDE.to_numpy())["risk"].idxmax() == "east"
    assert counts.importance()["apart"] > 0.8
