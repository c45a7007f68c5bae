"""Estimates by resampling how often a study of the paper's size shows a dip over omega_a."""

import numpy as np
import xarray as xr

from lexsweep.io.interval_rule import Floats

SEEDS_PER_STUDY = 10
STUDY_COUNT = 10_000
DIP_FROM, DIP_TO = 0.5, 0.9


def sample_dip_depths(accuracy: xr.DataArray, shared_seeds: bool) -> Floats:
    """Returns, per resampled study, the minimum mean at the two ends less that in the dip."""
    values = accuracy.transpose("seed", "omega_a").values
    weights = accuracy["omega_a"].values
    seeds = np.random.default_rng(0).integers(
        len(values), size=(STUDY_COUNT, SEEDS_PER_STUDY, 1 if shared_seeds else len(weights))
    )
    means = values[seeds, np.arange(len(weights))].mean(axis=1)
    dip_minimum = means[:, (DIP_FROM <= weights) & (weights <= DIP_TO)].min(axis=1)
    return np.asarray(np.minimum(means[:, 0], means[:, -1]) - dip_minimum)


def remove_effect(accuracy: xr.DataArray) -> xr.DataArray:
    """Centres `accuracy` at each point, so that any remaining dip is sampling error."""
    return accuracy - accuracy.mean("seed")
