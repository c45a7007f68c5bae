"""Finds the factors on which a claim's verdict depends.

Backward elimination gives a nested sequence of factor sets: each step drops the factor whose
removal mixes the verdicts within cells least. Unlike adding factors one at a time, this finds those
that matter only together. The set with the highest marginal likelihood is returned, so a factor is
retained only if it explains more than chance would.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln

PRIOR_COUNT = 0.5  # Jeffreys' prior on the verdicts of one cell
MIN_LOG_BAYES_FACTOR = 3
MAX_LISTED_CELLS = 3


@dataclass(frozen=True)
class DecidingAxes:
    names: list[str]
    # The verdicts that equal the commonest one among those with the same values of `names`.
    explained_count: int
    rule: str  # a sentence, or empty if it would list too many combinations


def find_deciding_axes(factors: Any, verdicts: Sequence[str]) -> DecidingAxes:
    """`factors` is a data frame of labels, with a column per factor and a row per verdict."""
    verdict_codes, verdict_names = pd.factorize(np.asarray(verdicts))
    codes = {name: pd.factorize(factors[name])[0] for name in factors.columns}

    def count_verdicts(names: Sequence[str]) -> NDArray[np.int64]:
        cells = np.zeros(len(verdict_codes), dtype=np.int64)
        for name in names:
            cells = pd.factorize(cells * (codes[name].max() + 1) + codes[name])[0]
        width = len(verdict_names)
        counts = np.bincount(cells * width + verdict_codes, minlength=(cells.max() + 1) * width)
        return counts.reshape(-1, width)

    candidates = [list(codes)]
    while names := candidates[-1]:
        subsets = ([other for other in names if other != name] for name in names)
        candidates.append(max(subsets, key=lambda subset: _compute_purity(count_verdicts(subset))))
    selected = max(
        reversed(candidates),
        key=lambda subset: _compute_log_likelihood(count_verdicts(subset))
        - MIN_LOG_BAYES_FACTOR * len(subset),
    )
    explained_count = int(count_verdicts(selected).max(axis=1).sum())
    if explained_count > count_verdicts([]).max():
        return DecidingAxes(selected, explained_count, _describe_rule(factors[selected], verdicts))
    # The commonest verdict is the same in every cell, so `selected` decides nothing.
    return DecidingAxes([], explained_count, _describe_common_values(factors, verdicts))


def _describe_common_values(factors: Any, verdicts: Sequence[str]) -> str:
    """Describes the values that all rows with the verdict "holds" have in common, if any."""
    rows = factors[np.asarray(verdicts) == "holds"]
    conditions = [f"{name} = {rows[name].iloc[0]}" for name in rows if rows[name].nunique() == 1]
    return f"Wherever it holds, {' and '.join(conditions)}." if conditions else ""


def _compute_purity(counts: NDArray[np.int64]) -> float:
    """Returns the verdict count less the total Gini impurity of the cells."""
    return float(((counts**2).sum(axis=1) / counts.sum(axis=1)).sum())


def _compute_log_likelihood(counts: NDArray[np.int64]) -> float:
    """Returns the Dirichlet-multinomial marginal likelihood, with independent cells."""
    prior_total = PRIOR_COUNT * counts.shape[1]
    return float(
        (gammaln(counts + PRIOR_COUNT) - gammaln(PRIOR_COUNT)).sum()
        - (gammaln(counts.sum(axis=1) + prior_total) - gammaln(prior_total)).sum()
    )


def _describe_rule(factors: Any, verdicts: Sequence[str]) -> str:
    """Describes the cells in which most verdicts are "holds", or else those with "fails"."""
    for verdict in ("holds", "fails"):
        is_match = pd.Series(np.asarray(verdicts) == verdict, index=factors.index)
        shares = is_match.groupby([factors[name] for name in factors.columns], observed=True).mean()
        cells = shares[shares > 0.5].index.to_frame(index=False)
        if 0 < len(cells) <= MAX_LISTED_CELLS:
            conditions = (
                " and ".join(f"{name} = {label}" for name, label in cell.items())
                for _, cell in cells.iterrows()
            )
            is_exact = shares.isin([0, 1]).all()
            return (
                f"It {verdict} {'only' if is_exact else 'mostly'} where {'; or '.join(conditions)}."
            )
    return ""
