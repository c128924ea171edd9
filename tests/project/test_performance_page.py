"""The performance page says what its results file holds, and its comparisons can fail."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def _bench_on_path(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def test_the_page_is_up_to_date(tmp_path):
    from bench.performance import page, store

    page.write(store.Results(ROOT / "bench/performance/results.jsonl"), tmp_path)
    assert (tmp_path / "performance.md").read_text("utf-8") == (ROOT / "docs/performance.md").read_text(
        "utf-8"
    )


def test_a_loss_and_a_disagreement_are_reported(tmp_path):
    from bench.performance import store, tables

    results = store.Results(tmp_path / "results.jsonl")
    run = {"ess": 800, "chains": 4, "seconds": 2, "start_up": 1, "megabytes": 100, "errors": [0.1]}
    results.add("peers", "cbpp", run | {"quantiles": [0]})
    results.add("peers", "cbpp", run | {"quantiles": [0.1], "seconds": 3}, "nutpie:centred")
    assert tables.verdicts(results).count(": none.") == 2

    faster = run | {"quantiles": [1], "seconds": 1, "start_up": 9}
    results.add("peers", "cbpp", faster, "nutpie:non-centred")
    lost, apart = tables.verdicts(results).splitlines()
    assert lost.endswith(": `cbpp` on ESS/s.")
    assert apart.endswith(": `cbpp` with nutpie:non-centred.")
