"""The attributes of a measure that select the formula of its confidence interval."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class IntervalRule:
    """Selects an interval's formula. It is stored in an array's attributes."""

    is_boolean: bool = False
    # None if undeclared. The measure is then treated as Boolean if all its values are 0 or 1. For a
    # score interval this is decided per point, as it was when a precision job chose the seed
    # counts.
    bounds: tuple[float, float] | None = None
    uses_score: bool = False  # Use the score interval instead of Student's.
    # Either operand of a difference may have a rare outcome. Without bounds, the score interval
    # therefore uses the maximum observed deviation on both sides.
    is_difference: bool = False

    @staticmethod
    def from_attributes(attributes: Mapping[Any, Any]) -> IntervalRule:
        kind, *bound_texts = str(attributes.get("lexsweep_type", "undeclared")).split()
        bounds = (float(bound_texts[0]), float(bound_texts[1])) if bound_texts else None
        return IntervalRule(
            kind == "boolean",
            (0, 1) if kind == "boolean" else bounds,
            attributes.get("lexsweep_interval") == "score",
            attributes.get("lexsweep_statistic") == "difference",
        )

    def to_attributes(self) -> dict[str, str]:
        kind = (
            "boolean"
            if self.is_boolean
            else "undeclared"
            if self.bounds is None
            else f"bounded {self.bounds[0]} {self.bounds[1]}"
        )
        return {
            "lexsweep_type": kind,
            "lexsweep_interval": "score" if self.uses_score else "t",
            **({"lexsweep_statistic": "difference"} if self.is_difference else {}),
        }

    def resolve_for_values(self, values: NDArray[Any]) -> IntervalRule:
        """Returns this rule, with the type of an undeclared measure inferred from `values`."""
        if values.dtype == bool:
            return replace(self, is_boolean=True, bounds=(0, 1))
        if self.bounds or self.uses_score or is_binary(values):
            return self
        return replace(self, bounds=UNBOUNDED)

    def derive_for_average(self, values: Floats) -> IntervalRule:
        """Returns the rule for each seed's average of `values` over several points.

        A Boolean measure gets the score interval, since Student's undercovers for rare outcomes.
        """
        if self.is_boolean or (self.bounds is None and is_binary(values)):
            return IntervalRule(bounds=(0, 1), uses_score=True)
        return replace(self, bounds=self.bounds or UNBOUNDED)

    def derive_for_difference(self, values: Floats) -> IntervalRule:
        """Returns the rule for each seed's difference between two points with these `values`."""
        rule = self.derive_for_average(values)
        low, high = rule.bounds or UNBOUNDED
        return replace(rule, bounds=(low - high, high - low), is_difference=True)


def is_binary(values: Floats) -> bool:
    """Whether every value that is not NaN is 0 or 1."""
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())
