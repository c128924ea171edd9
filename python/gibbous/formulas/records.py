"""How a formula's parts are saved."""

from gibbous.formulas.design import Design
from gibbous.formulas.readers import Frame, Labels, Matrix, Numbers
from gibbous.formulas.response import Response
from gibbous.formulas.source import Source
from gibbous.saving.records import record

record("source", "index columns values numpy_names modules", unsaved="origin caller")(Source)
record("labels_reader", "texts")(Labels)
record("numbers_reader", "texts")(Numbers)
record("matrix_reader", "text with_intercept")(Matrix)
record("frame_reader", "names")(Frame)
record("response", "text failures trials levels")(Response)
record("design", "formula source response offsets readers")(Design)
