"""The upgrade of format 1, which gibbous 0.1.0 wrote. No other code knows that format.

It differs from format 2 only in its objects, which are {"object": [class name, attributes]} under 0.1.0's
names. Each file here has a table of steps, one for each of those classes. No step imports a model class or
reads one of today's defaults: what 0.1.0 left unsaid is written out here, as 0.1.0 meant it.
"""

from __future__ import annotations

import zipfile
from typing import Any

from gibbous.saving.format1 import clustering, fits, fixed, formulas, graphs, model, priors, processes, terms
from gibbous.saving.values import Decoder

_AREAS = (clustering, fits, fixed, formulas, graphs, model, priors, processes, terms)
_STEPS = {name: step for area in _AREAS for name, step in area.STEPS.items()}


def upgrade(fit: Any, archive: zipfile.ZipFile) -> Any:
    """The format 2 record of a format 1 fit, from its JSON and the archive that holds its arrays."""
    return Decoder(archive, object=lambda name, attributes: _STEPS[name](attributes)).decode(fit)
