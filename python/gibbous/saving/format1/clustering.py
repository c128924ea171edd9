"""Format 1's partition models: their columns, modules and term."""

from __future__ import annotations

from gibbous.saving.format1.steps import Step, as_record

STEPS: dict[str, Step] = {
    "Partition": as_record("partition_term"),
    "CodedColumn": as_record("coded_column"),
    "ModuleRecipe": as_record("module"),
    "ItemGraph": as_record("item_graph"),
    "ItemCovariates": as_record("item_covariates", add={"joint": None}),
    "GaussianResponse": as_record("gaussian_response"),
    "RowReader": as_record("row_reader"),
    "PartitionPosterior": as_record("partition_posterior"),
}
