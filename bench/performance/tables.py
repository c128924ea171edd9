"""The page's tables and verdicts, in Markdown, from the records."""

import math
import statistics
from collections.abc import Iterable

from .growth import AXES, MOST_SECONDS
from .problems import CASES
from .side_by_side import largest_gap, rate, seconds_to_400
from .store import Record, Results
from .threads import RUNS

LARGEST_CHANCE_GAP = 4.5  # standard errors; by chance under 1 in 1,000 for a hundred normal comparisons


def figure(value: float, digits: int = 3) -> str:
    decimals = digits - 1 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def ratio(value: float, is_met: bool = True) -> str:
    text = f"{figure(value, 2 if value >= 20 or value < 1 else 3)}x"
    return text if is_met else f"**{text}**"


def table(header: str, rows: Iterable[Iterable[str]]) -> str:
    lines = [" | ".join(row) for row in rows]
    if not lines:
        return "Not measured."
    return "\n".join(f"| {line} |" for line in [header, " | ".join("---" for _ in header.split("|")), *lines])


def best_runs(results: Results) -> dict[str, dict[str, Record]]:
    """By case and package, the run of the highest rate, gibbous first. A case needs gibbous and a peer."""
    records, best = results.of("peers"), {}
    for name, case in CASES.items():
        runs: dict[str, list[Record]] = {}
        for sampler in ("gibbous", *case.peers):
            if (name, sampler) in records:
                runs.setdefault(sampler.partition(":")[0], []).append(records[name, sampler])
        if "gibbous" in runs and len(runs) > 1:
            best[name] = {package: max(own, key=rate) | {"tried": len(own)} for package, own in runs.items()}
    return best


def split(runs: dict[str, Record]) -> tuple[Record, list[Record]]:
    ours, *peers = runs.values()
    return ours, peers


def lead(runs: dict[str, Record]) -> float:
    ours, peers = split(runs)
    return rate(ours) / max(map(rate, peers))


def cases(results: Results) -> str:
    best = best_runs(results)
    rows = ((f"`{n}`", CASES[n].description, str(CASES[n].chains), ratio(lead(best[n]))) for n in best)
    return table("Case | Model | Chains | gibbous over the best peer", rows)


def side_by_side(results: Results) -> str:
    rows = []
    for name, runs in best_runs(results).items():
        for package, run in runs.items():
            form, is_ours = run["sampler"].partition(":")[2].replace(",", ", "), package == "gibbous"
            tried = f"best of {run['tried']}" if run["tried"] > 1 else "the one tried"
            costs = (rate(run), run["ess"], seconds_to_400(run), run["megabytes"])
            gap = "" if is_ours else f"{largest_gap(runs['gibbous'], run):.1f}"
            sampler = f"{package}, {form} ({tried})" if form else package
            divergences = "" if is_ours else str(run["divergences"])
            rows.append([f"`{name}`" if is_ours else "", sampler, *map(figure, costs), divergences, gap])
    return table("Case | Sampler | ESS/s | ESS | Seconds to ESS 400 | Peak MB | Divergences | Gap", rows)


def verdicts(results: Results) -> str:
    lost, apart = [], []
    for name, runs in best_runs(results).items():
        ours, peers = split(runs)
        measures = {
            "ESS/s": lambda run: -rate(run),
            "time to ESS 400": seconds_to_400,
            "memory": lambda run: run["megabytes"],
        }
        lost += [
            f"`{name}` on {what}" for what, cost in measures.items() if min(map(cost, peers)) < cost(ours)
        ]
        apart += [f"`{name}` with {p['sampler']}" for p in peers if largest_gap(ours, p) > LARGEST_CHANCE_GAP]
    return (
        f"- Cases that gibbous loses, on any of the three measures: {', '.join(lost) or 'none'}.\n"
        f"- Posteriors that disagree, by a gap over {LARGEST_CHANCE_GAP}: {', '.join(apart) or 'none'}."
    )


def recorded(results: Results) -> str:
    peers, rows, leads = ("nutpie", "NumPyro", "tulpa", "spNNGP", "BNPClust"), [], {}
    for (name, _), record in results.of("recorded").items():
        against = {peer: record["rate"] / theirs for peer, theirs in record["carried"].items()}
        cells = [ratio(against[peer], against[peer] >= 3) if peer in against else "" for peer in peers]
        rows.append([f"`{name}`", figure(record["rate"]), *cells])
        kind = "partition models" if record["is_partition"] else "mixed models"
        leads.setdefault(kind, []).append(min(against.values()))
    lines = [
        f"- Over the best peer, {kind} ({len(own)}): median {ratio(statistics.median(own))}, "
        f"lowest {ratio(min(own))}."
        for kind, own in leads.items()
    ]
    return "\n".join([table(" | ".join(["Case", "gibbous ESS/s", *peers]), rows), "", *lines])


def growth(results: Results) -> str:
    rows = []
    for (name, _), record in results.of("growth").items():
        axis, small, large = AXES[name], record["small"], record["large"]
        row = [axis.description, f"{axis.size:,} to {10 * axis.size:,}", f"{axis.limit}x"]
        if not (small and large):
            rows.append([*row, f"**four sweeps and set-up take over {MOST_SECONDS} s**", "", "", "", ""])
            continue
        for key, unit in (("sweep", 1000), ("megabytes", 1)):
            factor = large[key] / small[key]
            row.append(f"{figure(unit * small[key])} to {figure(unit * large[key])}")
            row.append(ratio(factor, factor <= axis.limit))
        rows.append([*row, figure(large["set_up"], 2)])
    return table("What grows | Size | Aim | ms a sweep | Growth | MB | Growth | Seconds to set up", rows)


def hemlock(results: Results) -> str:
    records = {name: record for (name, _), record in results.of("hemlock").items()}
    rows = [
        (f"{r['sites']:,}", figure(r["seconds"]), figure(r["ess"]), f"`{r['worst']}`", f"{r['rhat']:.3f}")
        for r in sorted(records.values(), key=lambda record: record["sites"])
    ]
    text = table("Sites | CPU seconds | Smallest ESS | Of | Largest R-hat", rows)
    if len(records) < 2:
        return f"{text}\n\nThe ratio of the two costs has not been measured."
    cost, reached = rate(records["ninth"]) / rate(records["all"]), records["all"]["ess"] >= 400
    return (
        f"{text}\n\nOn all the sites an effective draw costs {ratio(cost, cost <= 25)} as much, and the "
        f"default run {'reaches' if reached else '**falls short of**'} ESS 400."
    )


def threads(results: Results) -> str:
    rows = []
    for (name, _), record in results.of("threads").items():
        run, one, two = RUNS[name], record["one"]["elapsed"], record["two"]["elapsed"]
        gain, same = ratio(one / two, one / two >= run.aim), "yes" if record["same_draws"] else "**no**"
        rows.append((run.description, figure(one), figure(two), gain, f"{run.aim}x", same))
    return table("Run | One thread | Two threads | Gain | Aim | Same draws", rows)


def interface(results: Results) -> str:
    rows = [
        (name, figure(r["cpp"]), figure(r["python"]), "yes" if r["same_draws"] else "**no**")
        for (name, _), r in results.of("cpp").items()
    ]
    return table("Data | C++ | Python | Same mean of all draws", rows)
