"""Confidence intervals of a mean, selected by the measure's type.

src/stats/intervals.cpp has the same formulas and their derivation. Both are tested against
tests/data/intervals.csv.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from ..io.interval_rule import UNBOUNDED, Floats, IntervalRule

CONFIDENCE = 0.95
# In a smaller sample the extremes are too close to the mean, so Student's interval is the minimum
# width.
MIN_COUNT_FOR_EXTREMES = 20


def compute_interval(
    values: Floats, rule: IntervalRule, confidence: float = CONFIDENCE
) -> tuple[Floats, Floats]:
    """Returns the lower and upper confidence limits of each column's mean.

    `values` has a row per seed and no NaN. Both limits are NaN if a column is too short or not
    finite.
    """
    count, probability = len(values), (1 + confidence) / 2
    minimum, maximum = values.min(axis=0), values.max(axis=0)
    low, high = rule.bounds or UNBOUNDED
    # Ignore bounds that the values violate: xarray arithmetic can preserve stale attributes.
    tolerance = 1e-9 * max([1, *(abs(bound) for bound in (low, high) if math.isfinite(bound))])
    is_within = (minimum >= low - tolerance) & (maximum <= high + tolerance)
    is_boolean = ((values == 0) | (values == 1)).all(axis=0) & (rule.is_boolean or not rule.bounds)
    lows = np.where(is_boolean, 0, np.where(is_within, low, -np.inf))
    highs = np.where(is_boolean, 1, np.where(is_within, high, np.inf))
    with np.errstate(all="ignore"):
        mean = compute_mean(values)
        variance = ((values - mean) ** 2).mean(axis=0)
        quantile = np.where(
            is_boolean, special.ndtri(probability), special.stdtrit(count - 1, probability)
        )
        half_width = quantile * np.sqrt(variance / (count - 1))
        if rule.is_difference:
            deviation = np.maximum(mean - minimum, maximum - mean)
            minimum, maximum = mean - deviation, mean + deviation
        lower_extent, upper_extent = (
            _solve_score_equation(distance, variance, count, quantile)
            for distance in (
                mean - np.where(np.isfinite(lows), lows, minimum),
                np.where(np.isfinite(highs), highs, maximum) - mean,
            )
        )
        if count < MIN_COUNT_FOR_EXTREMES:
            lower_extent = np.where(
                np.isfinite(lows), lower_extent, np.maximum(lower_extent, half_width)
            )
            upper_extent = np.where(
                np.isfinite(highs), upper_extent, np.maximum(upper_extent, half_width)
            )
        uses_score = is_boolean | rule.uses_score
        return (
            np.where(uses_score, mean - lower_extent, np.maximum(mean - half_width, lows)),
            np.where(uses_score, mean + upper_extent, np.minimum(mean + half_width, highs)),
        )


def compute_mean(values: Floats) -> Floats:
    """Returns each column's mean, without rounding error for a constant column."""
    return np.asarray(np.where((values == values[0]).all(axis=0), values[0], values.mean(axis=0)))


def _solve_score_equation(
    distance: Floats, variance: Floats, count: int, quantile: Floats
) -> Floats:
    """Returns the extent of the score interval towards a bound at `distance` from the mean."""
    a = count + quantile**2
    b, c = quantile**2 * (distance - variance / distance), quantile**2 * variance
    root = np.sqrt(b * b + 4 * a * c)
    extent = np.where(b >= 0, (b + root) / (2 * a), 2 * c / (root - b))
    return np.where((distance <= 0) & np.isfinite(c), 0, extent)


def compute_weighted_interval(
    values: Floats, weights: Floats, is_positive: bool = False
) -> tuple[Floats, Floats]:
    """Returns the 95% interval of each row's weighted mean. Columns are independent observations.

    It is Student's, with the jackknife's standard error and Kish's effective sample size. With
    `is_positive` it is symmetric on a log scale, which suits skewed values such as squared errors.
    """
    proportions = weights / weights.sum()
    mean = values @ proportions
    with np.errstate(all="ignore"):
        influence = (values - mean[:, np.newaxis]) * proportions / (1 - proportions)
        quantile = special.stdtrit(1 / (proportions @ proportions) - 1, (1 + CONFIDENCE) / 2)
        half_width = quantile * np.sqrt((influence**2).sum(axis=1))
        if not is_positive:
            return mean - half_width, mean + half_width
        factor = np.exp(np.where(mean > 0, half_width / mean, 0))
        return mean / factor, mean * factor
