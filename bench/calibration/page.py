"""Judges the ranks, and writes docs/calibration.md with its picture."""

import platform
from pathlib import Path

import numpy as np
import pandas as pd
from cases import CONTROLS, MODELS, N_ROWS
from matplotlib.figure import Figure
from ranks import FEWEST_OTHERS, LARGEST, N_RANKS, SMALLEST
from scipy import stats
from uniformity import POWER, detectable, p_values

import gibbous

LEVEL, N_BINS = 0.01, 10


def pooled(ranks):
    """One quantity of each kind from every replicate of every model, so that the ranks are independent."""
    tables = [ranks[case.name] for case in MODELS]
    scales = [table.filter(regex=r"\.sigma") for table in tables]
    return {
        "first coefficient": pd.concat([table.iloc[:, 0] for table in tables]),
        "first term's scale": pd.concat([table.iloc[:, 0] for table in scales if table.size]),
        **{name: pd.concat([table[name] for table in tables]) for name in ("eta", "log likelihood")},
    }


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", "&#124;") for cell in line) + " |" for line in lines
    )


def plot(panels, path):
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    axes = figure.subplots(2, 3, sharex=True)
    for ax, (title, ranks, colour) in zip(axes.flat, panels, strict=True):
        band = np.array(stats.binom.interval(0.99, len(ranks), 1 / N_BINS)) * N_BINS / len(ranks)
        ax.axhspan(*band, color="0.88", linewidth=0)
        counts, edges = np.histogram(ranks, N_BINS, (0, N_RANKS))
        ax.stairs(counts * N_BINS / len(ranks), edges, baseline=None, color=colour, linewidth=1.5)
        ax.set(xlim=(0, N_RANKS), ylim=(0, max(1.5, ax.get_ylim()[1])))
        ax.set_title(title, fontsize="medium")
    figure.supxlabel("rank of the truth among 99 draws", fontsize="medium")
    figure.supylabel("frequency, relative to uniform", fontsize="medium")
    figure.savefig(path, dpi=90)


def write(records, folder):
    """Returns whether every fit ran, the models pass and the controls fail."""
    fits = pd.DataFrame([{"case": own["case"]} | fit for own in records for fit in own["fits"]])
    errors = fits.loc[fits["ranks"].isna()]
    fits = fits.drop(errors.index)
    ranks = {name: pd.DataFrame(own.tolist()) for name, own in fits.groupby("case")["ranks"]}
    tests = {name: pd.DataFrame(p_values(own), columns=own.columns) for name, own in ranks.items()}
    kinds = pooled(ranks)
    real = np.hstack(
        [*(tests[case.name].to_numpy().ravel() for case in MODELS), *map(p_values, kinds.values())]
    )
    bound = LEVEL / len(real)
    n_caught = sum(tests[case.name].min(axis=None) < bound for case in CONTROLS)

    def row(case):
        likelihood, _, terms = case.name.partition(": ")
        p = tests[case.name].min()
        return (
            likelihood,
            f"<code>{terms}</code>",
            len(ranks[case.name]),
            f"{p.min():.2g} (<code>{p.idxmin()}</code>)",
        )

    def sizes(count):
        shift, share = detectable(count, bound)
        return "nothing" if np.isinf(shift) else f"{shift:.2f} sd" + f", or {share:.0%}" * int(share < 1)

    def pooled_row(name, own):
        return (
            name,
            f"{len(own):,}",
            f"{own.between(5, 94).mean():.1%}",
            f"{p_values(own).min():.2g}",
            sizes(len(own)),
        )

    header = ["Likelihood", "Terms", "Replicates", "Smallest p-value"]
    counts = sorted({len(own) for own in ranks.values()}, reverse=True)
    of_models = fits[fits["case"].isin([case.name for case in MODELS])]
    figures = {
        "n_failed": (real < bound).sum(),
        "n_tests": len(real),
        "n_low": (real < 0.01).sum(),
        "n_low_by_chance": 0.01 * len(real),
        "n_fits": len(of_models),
        "n_warned": of_models["warned"].sum(),
        "n_errors": len(errors),
        "pooled": markdown(
            ["Quantity", "Replicates", "Truth in the 90% interval", "Smaller p-value", "Detects"],
            [pooled_row(*pair) for pair in kinds.items()],
        ),
        "models": markdown(header, map(row, MODELS)),
        "controls": markdown(header, map(row, CONTROLS)),
        "sizes": markdown(["Replicates", "Detects"], [(count, sizes(count)) for count in counts]),
        "minutes": sum(own["seconds"] for own in records) / 60,
        "machine": f"{platform.machine()} with {gibbous._core.instruction_set}",
    }
    settings = {"level": LEVEL, "power": POWER, "n_rows": N_ROWS, "n_models": len(MODELS)}
    settings |= {"fewest_others": FEWEST_OTHERS, "smallest": SMALLEST, "largest": LARGEST}
    template = Path(__file__).with_name("page.md.in").read_text("utf-8")
    page = template.format(**figures, **settings, bound=bound, n_caught=n_caught, n_controls=len(CONTROLS))
    (folder / "calibration.md").write_text(page, "utf-8")

    worst = {case.fault: ranks[case.name][tests[case.name].min().idxmin()] for case in CONTROLS}
    panels = [(f"all models: {name}", own, "tab:blue") for name, own in kinds.items()]
    plot(
        panels + [(f"control: {fault}\n({own.name})", own, "tab:red") for fault, own in worst.items()],
        folder / "calibration.png",
    )

    for error in errors.itertuples():
        print(f"{error.case} raised: {error.error}")
    print(f"{figures['n_failed']} of {len(real)} tests fail, and {n_caught} of {len(CONTROLS)} controls")
    return figures["n_failed"] == 0 and errors.empty and n_caught == len(CONTROLS)
