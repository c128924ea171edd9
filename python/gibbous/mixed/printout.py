"""What a fit says about itself."""

from __future__ import annotations

import html
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gibbous.formulas.design import Design
from gibbous.mixed.draws import Draws
from gibbous.mixed.model import Model
from gibbous.sampling.control import Control

_FORMATS = {"rhat": "{:.3f}", "ess_bulk": "{:.0f}", "ess_tail": "{:.0f}", "mcse": "{:.2g}"}
_MOST_SHOWN = 200  # rows of a notebook's table
#: Notebooks would typeset what stands between two dollar signs, but for these classes.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


@dataclass(frozen=True)
class Printout:
    head: list[str]
    table: pd.DataFrame  #: of text
    lists: dict[str, list[str]]

    @classmethod
    def of(cls, draws: Draws, control: Control, design: Design | None, summary: pd.DataFrame) -> Printout:
        model = draws.model
        table = pd.DataFrame(
            {key: own.map(_FORMATS.get(str(key), "{:.4g}").format) for key, own in summary.items()}
        )
        notes = [note for term in model.terms for note in term.notes()] + model.likelihood.notes(draws.own())
        return cls(
            _head(draws, control, design),
            table.rename(columns={"lower": "2.5%", "upper": "97.5%"}).rename_axis(None),
            {"Priors": model.describe_priors()} | ({"Notes": notes} if notes else {}),
        )

    def as_text(self) -> str:
        table = self.table.drop(columns=["median", "mcse"]).to_string(col_space=9)
        lists = ["\n  ".join([f"{title}:", *lines]) for title, lines in self.lists.items()]
        return "\n\n".join(["\n".join(self.head), table, *lists])

    def as_html(self) -> str:
        """All text is escaped. The notes are open, and the priors folded away."""
        title, *rest = map(html.escape, self.head)
        parts = [f"<p><strong>{title}</strong><br>{'<br>'.join(rest)}</p>"]
        parts.append(self.table.to_html(border=0, escape=True, max_rows=_MOST_SHOWN))
        for name, lines in self.lists.items():
            items = "".join(f"<li>{html.escape(line)}</li>" for line in lines)
            parts.append(
                f"<details{' open' * (name == 'Notes')}><summary>{name}</summary><ul>{items}</ul></details>"
            )
        return f'<div class="{_NO_MATHEMATICS}">{"".join(parts)}</div>'


def _head(draws: Draws, control: Control, design: Design | None) -> list[str]:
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
    return head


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
