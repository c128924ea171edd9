"""The figures of the README and the page, in Markdown. Each public function fills the marks of its name."""

import math
import statistics

import pandas as pd
from measuring import markdown

from . import growth, stopping, threads
from .approximations import distance
from .cases import CASES, LAPLACE
from .nuts import largest_gap, rate
from .store import Record, Results

LARGEST_CHANCE_GAP = 4.5  # standard errors; by chance under 1 in 1,000 for a hundred normal comparisons


def _figure(value: float, digits: int = 2) -> str:
    decimals = digits - 1 - math.floor(math.log10(float(f"{value:.{digits}g}"))) if value > 0 else 0
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def _span(values: list[float]) -> str:
    return f"{_figure(min(values))} to {_figure(max(values))}"


def _names(cases: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in cases) or "none"


def _best_nuts(results: Results) -> dict[str, tuple[Record, Record]]:
    """By case, gibbous's record and that of the peer with the highest rate."""
    best = {}
    for name, runs in results.of("nuts").items():
        peer = max(runs.keys() - {"gibbous"}, key=lambda sampler: rate(runs[sampler]))
        best[name] = runs["gibbous"], runs[peer] | {"sampler": peer}
    return {name: best[name] for name in CASES if name in best}


def speed(results: Results) -> str:
    """The README's summary."""

    def line(peer: str, measure: str, ratios: list[float], errors: str) -> list[str]:
        ahead = f"{sum(ratio > 1 for ratio in ratios)} of {len(ratios)}"
        return [peer, measure, ahead, _figure(statistics.median(ratios)), _figure(min(ratios)), errors]

    ratios = [rate(ours) / rate(theirs) for ours, theirs in _best_nuts(results).values()]
    lines = [line("the better of nutpie and NumPyro", "effective draws a second", ratios, "exact")]
    for peer in LAPLACE:
        cases = [runs for runs in results.of("approximations").values() if peer in runs]
        ratios = [runs[peer]["seconds"] / runs["gibbous"]["seconds"] for runs in cases]
        error = max(distance(runs[peer], runs["reference"]) for runs in cases)
        lines.append(line(peer, "time to an answer", ratios, f"up to {error:.1f} posterior sd"))
    return markdown(
        [
            "Beside",
            "In",
            "Models where gibbous is faster",
            "Times as fast, at the median",
            "At the least",
            "Its error",
        ],
        lines,
    )


def machine(results: Results) -> str:
    machines, versions = (
        "; ".join(
            sorted({record[key] for record in results.records.values() if key in record}, key=str.lower)
        )
        for key in ("machine", "version")
    )
    return f"Machine: {machines}. Versions: {versions}."


def cases(_results: Results) -> str:
    lines = (
        [f"`{name}`", case.description, f"`{case.source}`" if case.source else "simulated"]
        for name, case in CASES.items()
    )
    return markdown(["Case", "Model", "Data"], lines)


def approximations(results: Results) -> str:
    packages, records, lines = ("gibbous", *LAPLACE), results.of("approximations"), []
    for name in filter(records.__contains__, CASES):
        runs = records[name]
        cells = {
            package: f"{_figure(run['seconds'])} s ({distance(run, runs['reference']):.1f})"
            for package, run in runs.items()
            if package in packages
        }
        first = min(cells, key=lambda package: runs[package]["seconds"])
        cells[first] = f"**{cells[first]}**"
        lines.append([f"`{name}`", *(cells.get(package, "") for package in packages)])
    return markdown(["Case", *packages], lines)


def nuts(results: Results) -> str:
    best = _best_nuts(results)
    lines = [
        [
            f"`{name}`",
            _figure(rate(ours), 3),
            _figure(rate(theirs), 3),
            _figure(rate(ours) / rate(theirs)),
            theirs["sampler"].replace(",", ", ").replace(":", ", "),
            f"{theirs['ess']:,.0f}",
            theirs["divergences"],
            f"{largest_gap(ours, theirs):.1f}",
        ]
        for name, (ours, theirs) in best.items()
    ]
    header = [
        "Case",
        "gibbous ESS/s",
        "NUTS ESS/s",
        "Ratio",
        "Best NUTS",
        "Its ESS",
        "Its divergences",
        "Gap",
    ]
    slower = [name for name, (ours, theirs) in best.items() if rate(ours) < rate(theirs)]
    apart = [name for name, pair in best.items() if largest_gap(*pair) > LARGEST_CHANCE_GAP]
    start_up, memory = (
        [_span([run[key] for run in side]) for side in zip(*best.values(), strict=True)]
        for key in ("start_up", "megabytes")
    )
    return f"""{markdown(header, lines)}

- Cases where gibbous is slower: {_names(slower)}.
- Posteriors that disagree, by a gap over {LARGEST_CHANCE_GAP}: {_names(apart)}.
- Imports and compilation, not charged: {start_up[0]} s for gibbous, and {start_up[1]} s for NUTS.
- The process's peak memory: {memory[0]} MB for gibbous, and {memory[1]} MB for NUTS."""


def ordinary(results: Results) -> str:
    records = results.of("ordinary")
    fits = pd.DataFrame(fit | {"term": term} for term in records for fit in records[term]["gibbous"]["fits"])
    median, lines = fits.ns.median(), []
    for term, own in fits.sort_values("ns").groupby("term", sort=False):
        longest = own.loc[own.seconds.idxmax()]
        which = f"{_figure(longest.seconds)} s: {longest.family}, {longest.rows:,} rows".replace("_", " ")
        lines.append([term.replace("_", "-"), len(own), _span(list(own.ns / median)), which])
    return (
        f"Of {len(fits)} fits, {fits.warns.sum()} warn. The median cost is {_figure(median)} ns.\n\n"
        + markdown(["Term", "Fits", "Cost over the median", "Longest fit"], lines)
    )


def ten_times(results: Results) -> str:
    lines = []
    for name, axis in growth.AXES.items():
        small, large = map(results.of("growth")[name]["gibbous"].get, ("small", "large"))
        line = [axis.description, f"{axis.size:,} to {10 * axis.size:,}"]
        for key, unit in {"sweep": 1000, "megabytes": 1}.items():
            line += [_span([unit * small[key], unit * large[key]]), f"{large[key] / small[key]:.0f}"]
        lines.append([*line, _figure(large["set_up"])])
    return markdown(["What grows", "Size", "ms a sweep", "Ratio", "MB", "Ratio", "Seconds to set up"], lines)


def two_threads(results: Results) -> str:
    lines = []
    for name in threads.RUNS:
        record = results.of("threads")[name]["gibbous"]
        one, two = record["elapsed"]
        lines.append(
            [name, _figure(one), _figure(two), f"{one / two:.1f}", "yes" if record["same_draws"] else "no"]
        )
    return markdown(["Run", "One thread", "Two threads", "Gain", "Same draws"], lines)


def overheads(results: Results) -> str:
    steps = results.of("overheads")["all"]["gibbous"]["steps"]
    return markdown(["Step", "CPU s"], ([step, "; ".join(map(_figure, own))] for step, own in steps.items()))


def stopping_bias(results: Results) -> str:
    lines = []
    for name in stopping.MODELS:
        stopped, fixed = map(results.of("stopping")[name]["gibbous"].get, ("stopped", "fixed"))
        lines.append(
            [name, f"{stopped['bias']:.2f}", f"{fixed['bias']:.2f}", f"up to {stopped['error']:.2f}"]
        )
    return markdown(["Model, 200 rows", "Bias", "Bias at a set length", "One fit's error"], lines)


def missed_modes(results: Results) -> str:
    missed = results.of("stopping")["modes"]["gibbous"]
    return f"Wrong fits: {missed['stopped']} at `ess=400`, and {missed['fixed']} at a set length."
