"""What a fit says about itself."""

from __future__ import annotations

import numpy as np
import pandas as pd

from gibbous.formulas.design import Design
from gibbous.mixed.draws import Draws
from gibbous.mixed.model import Model
from gibbous.sampling.control import Control


def describe(draws: Draws, control: Control, design: Design | None, summary: pd.DataFrame) -> str:
    model = draws.model
    head = [f"{model.likelihood.family.title} mixed model ({model.likelihood.link} link)"]
    head += (design.describe() if design else []) + _describe_rows(model)
    head += design.response.describe() if design else []
    if sizes := [f"{term.name} ({term.n_effects:,})" for term in model.terms if not term.is_fixed]:
        head.append(f"Terms (effects): {', '.join(sizes)}")
    chains = f"{len(draws.lengths)} chain{'s' * (len(draws.lengths) > 1)}"
    thin = f", thinned by {control.thin}" if control.thin > 1 else ""
    head.append(
        f"Draws: {len(draws.values):,} from {chains} after {control.warmup:,} of warm-up{thin}; "
        f"seed {control.seed}"
    )
    head += control.describe_shortfall(len(draws.values))

    formats = {"rhat": "{:.3f}", "ess_bulk": "{:.0f}", "ess_tail": "{:.0f}"}
    shown = summary.drop(columns="median").rename(columns={"lower": "2.5%", "upper": "97.5%"})
    formatters = [formats.get(column, "{:.4g}").format for column in shown.columns]
    sections = ["\n".join(head), shown.rename_axis(None).to_string(formatters=formatters, col_space=9)]
    sections.append(_listed("Priors", model.describe_priors()))
    notes = [note for term in model.terms for note in term.notes()]
    notes += model.likelihood.notes(draws.own())
    if notes:
        sections.append(_listed("Notes", notes))
    return "\n\n".join(sections)


def _describe_rows(model: Model) -> list[str]:
    rows, likelihood = model.observations, model.likelihood
    counts = {
        "with a missing response (predicted, not fitted)": np.isnan(rows.y).sum(),
        "known only as a range": (rows.y < rows.highest).sum(),
    }
    lines = [f"Rows: {len(rows):,}" + "".join(f", {n:,} {what}" for what, n in counts.items() if n)]
    if rows.units is not None:
        lines.append(
            f"Sites: {len(rows.last_rows):,}, {(rows.case_totals(rows.y) > 0).sum():,} with a detection"
        )
    if rows.weights is not None:
        lines.append(f"Weights: they count as {rows.weights[rows.observed].sum():,.6g} rows in all")
    if names := likelihood.category_names:
        listed = (
            " < ".join(names) if likelihood.family.has_cuts else f"{', '.join(names[1:])}, against {names[0]}"
        )
        lines.append(f"Categories: {listed}")
    return lines


def _listed(title: str, lines: list[str]) -> str:
    return "\n  ".join([f"{title}:", *lines])
