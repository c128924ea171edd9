"""What a fit says about itself."""

from __future__ import annotations

import numpy as np
import pandas as pd

from gibbous.formulas.design import Design
from gibbous.mixed.cautions import size_at_bound
from gibbous.mixed.draws import Draws
from gibbous.sampling.control import Control

_TITLES = {
    "binomial": "Binomial mixed model (logit link)",
    "neg_binomial_2": "Negative-binomial mixed model (log link)",
    "poisson": "Poisson mixed model (log link)",
}


def describe(draws: Draws, control: Control, design: Design | None, summary: pd.DataFrame) -> str:
    model = draws.model
    n_missing = int(np.isnan(model.y).sum())
    head = [_TITLES[model.family]]
    if design:
        head.append(f"Formula: {design.formula}")
    missing = f", {n_missing:,} with a missing response (predicted, not fitted)" if n_missing else ""
    head.append(f"Rows: {model.n_rows:,}{missing}")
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
    if (note := size_at_bound(draws)) is not None:
        notes.append(note)
    if notes:
        sections.append(_listed("Notes", notes))
    return "\n\n".join(sections)


def _listed(title: str, lines: list[str]) -> str:
    return "\n  ".join([f"{title}:", *lines])
