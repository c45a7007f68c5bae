"""Arranges the verdicts of `lexsweep claims` for the study's page."""

from collections import Counter
from typing import Any

import numpy as np
import xarray as xr

from lexsweep.report.claim_charts import RESERVED_COLUMNS, format_target
from lexsweep.report.factors import build_factors
from lexsweep.results import Results
from lexsweep.stats.deciding_axes import find_deciding_axes

VERDICTS = ("fails", "undecided", "holds")


def index_verdicts(table: Any, axis: str) -> dict[str, dict[str, Any]]:
    """Returns the rows of `table` by their label on `axis`, and then by claim.

    A claim that is named "KEY on LABEL" is about that label alone.
    """
    rows: dict[str, dict[str, Any]] = {}
    for row in table.itertuples():
        key, _, label = row.claim.partition(" on ")
        rows.setdefault(label or getattr(row, axis), {})[key] = row
    return rows


def list_claims(table: Any) -> list[dict[str, str]]:
    return [
        {"key": row.claim, "statement": row.statement, "target": format_target(row)}
        for row in table.drop_duplicates("claim").itertuples()
    ]


def encode_verdicts(results: Results, table: Any) -> xr.DataArray:
    """Returns indices in VERDICTS, over `claim` and every axis except `condition`."""
    coordinates = {
        "claim": table["claim"].unique(),
        **{axis: results.dataset[axis].values for axis in results.axes if axis != "condition"},
    }
    codes = table["verdict"].map(VERDICTS.index).to_numpy()
    shape = [len(labels) for labels in coordinates.values()]
    return xr.DataArray(codes.reshape(shape), coordinates, list(coordinates))


def summarize_rules(results: Results, table: Any) -> dict[str, Any]:
    holds = encode_verdicts(results, table) == VERDICTS.index("holds")
    rules = [str(rule) for rule in holds.dims[1:]]
    claims = []
    for key, rows in table.groupby("claim", sort=False):
        changes = [holds.sel(claim=key).astype(int).diff(rule).values for rule in rules]
        factors = build_factors(results, rows, RESERVED_COLUMNS)
        claims.append(
            {
                "key": key,
                "counts": Counter(rows["verdict"]),
                "verdict_changes": [((step > 0).sum(), (step < 0).sum()) for step in changes],
                "deciding_rules": find_deciding_axes(factors, rows["verdict"]).names,
            }
        )
    holding_counts = holds.sum("claim")
    return {
        "names": rules,
        "combination_count": holding_counts.size,
        "dip_combination_count": int(holds.sel(claim=["A3", "A5"]).all("claim").sum()),
        "max_reproduced": int(holding_counts.max()),
        "min_reproduced": int(holding_counts.min()),
        "claims": claims,
    }


def find_equivalent_seed_count(results: Results, table: Any) -> int:
    """Returns the fewest seeds for every point that give each decided verdict in `table`."""
    is_decided = (table["verdict"] != "undecided").to_numpy()
    seeds = results.dataset["seed"].values
    for seed_count in np.unique(table["n"]):
        earlier_table = results.at(seed=f"{seeds[0]}-{seeds[seed_count - 1]}").claims()
        if (earlier_table["verdict"] == table["verdict"])[is_decided].all():
            break
    return int(seed_count)
