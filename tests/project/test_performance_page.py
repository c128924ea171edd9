"""The README and the performance page say what the results file holds, and their comparisons can fail."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _bench_on_path(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")


@pytest.mark.parametrize("name", ["README.md", "docs/performance.md"])
def test_the_figures_are_up_to_date(name):
    from performance import page, store

    text = (ROOT / name).read_text("utf-8")
    assert page.MARKED.search(text)
    assert page.filled(text, store.Results()) == text


def test_a_loss_and_a_disagreement_are_reported(tmp_path):
    from performance import store, tables

    results = store.Results(tmp_path / "results.jsonl")

    def add(sampler, seconds, quantile):
        run = {"ess": 800, "start_up": 1, "megabytes": 100, "divergences": 0, "seconds": seconds}
        results.add(store.Job("nuts", "sids", sampler), run | {"quantiles": {"x0": [[quantile, 0.1]]}})

    add("gibbous", 2, 0)
    add("nutpie:centred", 3, 0.1)
    assert tables.nuts(results).count(": none.") == 2
    add("nutpie:non-centred", 1, 1)
    assert tables.nuts(results).count(": `sids`.") == 2
