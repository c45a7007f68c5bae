"""Evaluates a model at one point without a results file, for optimisers and samplers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import JobError
from ..program import PathLike
from .client import get_client
from .in_process import depends_on_hash_seed, evaluate_function
from .jobs import format_literal_parameters, get_function

MAX_SEEDS = 10_000_000


def evaluate(
    model: Any,
    /,
    seeds: int | Iterable[int] = 1,
    *,
    measures: str | Iterable[str] = (),
    program: PathLike | None = None,
    parameters: Mapping[str, Any] | None = None,
    **settings: Any,
) -> dict[str, NDArray[np.float64]]:
    """Returns an array per measure, with seeds first, of the values that `run` would store.

    `model` is a name, a function, or a dict as under a job's `model`. `seeds` is a list, or N for 1
    to N. Other keywords set the model's parameters. `measures` limits what is returned.
    """
    seed_list = range(1, int(seeds) + 1) if isinstance(seeds, (int, np.integer)) else list(seeds)
    if not 0 < len(seed_list) <= MAX_SEEDS:
        raise JobError(f"seeds must specify 1 to {MAX_SEEDS} seeds", "seeds")
    for seed in seed_list:
        if not isinstance(seed, (int, np.integer)) or not 0 <= seed < 2**53:
            raise JobError(f"a seed must be an integer from 0 to 2^53 - 1, not {seed!r}", "seeds")
    names = [measures] if isinstance(measures, str) else list(measures)
    point = {**parameters, **settings} if parameters else settings
    if function := get_function(model):
        if not depends_on_hash_seed(function):
            return evaluate_function(function, seed_list, names, point)
        point = format_literal_parameters({"model": model, "parameters": point})["parameters"] or {}
    return get_client(model, program).evaluate_point(seed_list, names, point)
