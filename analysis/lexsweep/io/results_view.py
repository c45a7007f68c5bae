"""A lazy view of a results file, in which only finished runs have values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ..errors import ResultsError, make_not_found_error
from .blocks import BLOCK_VALUES, iterate_blocks
from .interval_rule import UNBOUNDED, IntervalRule, is_binary
from .run_status import DONE, FAILED, PARTIAL, PENDING, has_values
from .selection import find_rows, split_items

LAST = "last"
# In a file with searches: each point's index in the array of stored answers.
SEARCH_INDEX = "lexsweep_search_index"

ViewT = TypeVar("ViewT", bound="ResultsView")


@dataclass(frozen=True, repr=False)
class ResultsView:
    """A results file or a selection from one. Selecting reads no measure."""

    path: Path
    dataset: xr.Dataset
    file: BinaryIO
    is_last_step_only: bool = False
    # Steps selected by number together with `last`. Any other step has values only for the runs
    # that end at it.
    explicit_steps: tuple[int, ...] = ()
    # A proper subset of the steps, other than just `last`, is selected.
    has_selected_steps: bool = False
    # The dataset without any selection, and a cache of whether each measure has only 0 and 1.
    file_dataset: xr.Dataset | None = None
    binary_measures: dict[str, bool] = field(default_factory=dict)

    def __enter__(self: ViewT) -> ViewT:
        return self

    def __exit__(self, *_: object) -> None:
        self.dataset.close()
        self.file.close()

    def __repr__(self) -> str:
        runs = ", ".join(f"{count} {name}" for name, count in self.count_runs().items())
        sizes = ", ".join(f"{name} ({self.get_size(name)})" for name in ("seed", *self.axes))
        return (
            f"{self.path}: {self.dataset.attrs.get('model')}; {runs}\n"
            f"along:    {sizes}\nmeasures: {', '.join(self.measures)}"
        )

    @property
    def axes(self) -> list[str]:
        return [str(name) for name in self.dataset["status"].dims if name != "seed"]

    @property
    def measures(self) -> list[str]:
        """The measures' names. Formulas over a full series are excluded if steps are selected."""
        return [
            name
            for name in str(self.dataset.attrs["measures"]).split()
            if not self._is_excluded(name)
        ]

    @property
    def step_name(self) -> str:
        return str(self.dataset.attrs.get("step_name", ""))

    def get_size(self, dimension: str) -> int:
        return int(self.dataset.sizes.get(dimension, 1))

    def get_axis_kind(self, axis: str) -> str:
        return str(self.dataset[axis].attrs.get("kind", "values"))

    def get_axis_parameters(self, axis: str) -> list[str]:
        return get_parameter_names(self.dataset[axis])

    def is_series(self, measure: str) -> bool:
        return self.step_name in self.get_layout(measure).dims

    def get_measure_dimensions(self, measure: str) -> list[str]:
        """Returns the dimensions of `measure` other than the seed, the axes and the step."""
        return [
            str(name)
            for name in self.get_layout(measure).dims
            if name != self.step_name and name not in self.dataset["status"].dims
        ]

    def is_setting(self, measure: str) -> bool:
        """Whether `measure` stores a searched or derived parameter, or the seed, of each run."""
        return self.dataset[self.resolve_measure(measure)].attrs.get("lexsweep_kind") == "setting"

    def resolve_measure(self, name: str) -> str:
        """Returns the stored spelling of `name`. Raises ResultsError if it is unavailable."""
        measure = resolve_name("measure", name, str(self.dataset.attrs["measures"]).split())
        if self._is_excluded(measure):
            raise ResultsError(
                f"{measure} has one value for the whole run, which its formula takes from a "
                f"series, so no {self.step_name} can be selected for it. Add a formula that "
                f"selects one, as in SERIES[{self.step_name}=5], and run the job again; no run is "
                "repeated"
            )
        return measure

    def at(self: ViewT, /, **labels: object) -> ViewT:
        """Selects the rows at which each axis, parameter, seed or step has the listed values.

        A string may be a list or a range, as in "1-10,15". A dimension is dropped if a scalar
        selects a single row of it.
        """
        subset = self
        for name, label in labels.items():
            subset = subset._select_coordinate(
                resolve_name("axis", name, map(str, subset.dataset.coords)), label
            )
        return subset

    def last(self: ViewT) -> ViewT:
        """Selects the last step of each run's series."""
        return replace(self, is_last_step_only=True)

    def select_rows(self: ViewT, positions: Mapping[str, Any]) -> ViewT:
        """Selects by `positions`, which maps dimensions to indices or slices."""
        return replace(self, dataset=self.dataset.isel(positions))

    def get_layout(self, measure: str) -> xr.DataArray:
        """Returns a lazy array with the dimensions and coordinates of `values(measure)`."""
        stored = self.dataset[self.resolve_measure(measure)]
        if self.is_last_step_only and self.step_name in stored.dims:
            return stored.isel({self.step_name: 0}, drop=True)
        return stored

    def values(self, measure: str) -> xr.DataArray:
        """Reads a measure into memory, with NaN for runs that are pending or failed.

        If there are such runs, the array has each run's `status` as a coordinate.
        """
        # Read status first: the runner writes it last, so a run marked done has all its values.
        status = self.dataset["status"].variable.compute()
        stored = self.dataset[self.resolve_measure(measure)].variable
        last_name = stored.attrs.get("last_value")
        if self.is_last_step_only and self.step_name in stored.dims:
            stored = (
                self.dataset[last_name].variable if last_name else self._read_last_values(stored)
            )
        elif self.explicit_steps and self.step_name in stored.dims:
            steps = self.dataset[self.step_name].variable.to_base_variable()
            last = self.dataset[last_name].variable if last_name else stored
            stored = stored.where(
                steps.copy(data=np.isin(steps, self.explicit_steps)),
                last.where(steps == self.get_last_steps(measure).variable),
            )
        layout, is_finished = self.get_layout(measure), has_values(status)
        values = layout.copy(data=stored.where(is_finished).transpose(*layout.dims).values)
        if {"lexsweep_sampling", "lexsweep_precision"} & self.dataset.attrs.keys():
            values = values.assign_attrs(lexsweep_interval="score")
        elif (
            "lexsweep_type" not in values.attrs
            and is_binary(values.values)
            and not self._is_binary_measure(self.resolve_measure(measure))
        ):
            values = values.assign_attrs(IntervalRule(bounds=UNBOUNDED).to_attributes())
        return values if is_finished.all() else values.assign_coords(status=status)

    def get_last_steps(self, measure: str) -> xr.DataArray:
        """Returns the last step of the series `measure`, per run if it can end early."""
        array_name = self.dataset[self.resolve_measure(measure)].attrs.get("last_step")
        return self.dataset[array_name or f"last_{self.step_name}"].compute()

    def count_runs(self) -> dict[str, int]:
        status = self.dataset["status"].variable
        counts = {"done": 0, "failed": 0, "pending": 0}
        for block in iterate_blocks(status.sizes, BLOCK_VALUES):
            codes = status.isel(block).values
            for name, code in zip([*counts, "pending"], (DONE, FAILED, PENDING, PARTIAL)):
                counts[name] += int(np.count_nonzero(codes == code))
        return counts

    def _is_binary_measure(self, measure: str) -> bool:
        """Whether all values of `measure` in the file, regardless of selection, are 0 or 1."""
        if measure not in self.binary_measures:
            stored = (self.dataset if self.file_dataset is None else self.file_dataset)[
                measure
            ].variable
            self.binary_measures[measure] = all(
                is_binary(stored.isel(block).values)
                for block in iterate_blocks(stored.sizes, BLOCK_VALUES)
            )
        return self.binary_measures[measure]

    def _is_excluded(self, measure: str) -> bool:
        return (
            self.has_selected_steps
            and measure in self.dataset
            and self.dataset[measure].attrs.get("lexsweep_kind") == "series_formula"
        )

    def _select_coordinate(self: ViewT, name: str, label: Any) -> ViewT:
        if name != self.step_name:
            return self._select_labels(name, label)
        items = [item for entry in _to_list(label) for item in split_items(str(entry))]
        numeric_items = [item for item in items if item.lower() != LAST]
        if items and not numeric_items:
            return self.last()
        subset = self._select_labels(name, numeric_items if numeric_items != items else label)
        steps = np.atleast_1d(subset.dataset[name].values)
        last_steps = self._find_last_steps()
        if (
            not np.array_equal(steps, self.dataset[name].values)
            and (last_steps != steps[:, None]).any()
        ):
            subset = replace(subset, has_selected_steps=True)
        if numeric_items == items or name not in self.dataset.dims:
            return subset
        # A run's last step need not be a recorded step. Such a step is indexed to an adjacent one,
        # whose data values() replaces.
        stored, union = self.dataset[name].values, np.union1d(steps, last_steps)
        rows = np.searchsorted(stored, union).clip(max=len(stored) - 1)
        return replace(
            subset,
            dataset=self.dataset.isel({name: rows}).assign_coords({name: union}),
            explicit_steps=tuple(steps),
        )

    def _find_last_steps(self) -> NDArray[np.int64]:
        """Returns every step at which some series ends and has a stored value."""
        last_steps = [np.empty(0)]
        for name in {
            self.dataset[measure].attrs.get("last_step")
            for measure in self.measures
            if self.step_name in self.dataset[measure].dims
        }:
            last_steps.append(
                np.unique(self.dataset[name])
                if name
                else np.intersect1d(
                    self.dataset[f"last_{self.step_name}"], self.dataset[self.step_name]
                )
            )
        steps = np.concatenate(last_steps)
        return np.unique(steps[np.isfinite(steps)]).astype(np.int64)

    def _select_labels(self: ViewT, name: str, label: Any) -> ViewT:
        coordinate = self.dataset[name]
        if coordinate.ndim > 1:
            raise ResultsError(f"'{name}' is not an axis")
        requested_labels = _to_list(label)
        stored = np.atleast_1d(coordinate.values)
        if not requested_labels:
            raise make_not_found_error(name, label, stored)
        # Remove duplicate rows: a seed counted twice would narrow the intervals.
        rows = (
            row
            for requested_label in requested_labels
            for row in find_rows(name, stored, requested_label)
        )
        matching_rows = list(dict.fromkeys(rows))
        if coordinate.ndim == 0:
            return self
        is_scalar = len(matching_rows) == 1 and np.ndim(label) == 0
        return self.select_rows(
            {str(coordinate.dims[0]): matching_rows[0] if is_scalar else matching_rows}
        )

    def _read_last_values(self, series: xr.Variable) -> Any:
        last_steps = self.dataset[f"last_{self.step_name}"].variable.compute()
        steps = self.dataset[self.step_name].values
        last = xr.Variable((), np.nan)
        for position in np.flatnonzero(np.isin(steps, last_steps.values)):
            step_values = series.isel({self.step_name: position}).compute()
            last = step_values.where(last_steps == steps[position], last)
        return last.set_dims(
            {name: size for name, size in series.sizes.items() if name != self.step_name}
        )


def get_parameter_names(axis: xr.DataArray) -> list[str]:
    """Returns the names of the parameters that the rows of a cases or design `axis` set."""
    return str(axis.attrs.get("parameters", "")).split()


def is_numeric(values: NDArray[Any] | xr.DataArray) -> bool:
    """Whether `values` has a numeric dtype, as opposed to strings or Booleans."""
    return np.issubdtype(values.dtype, np.number)


def resolve_name(kind: str, name: str, choices: Iterable[str]) -> str:
    """Returns the case-insensitive match for `name` in `choices`, or raises ResultsError."""
    choices_by_lowercase = {choice.lower(): choice for choice in choices}
    if name.lower() not in choices_by_lowercase:
        raise make_not_found_error(kind, name, choices_by_lowercase.values())
    return choices_by_lowercase[name.lower()]


def _to_list(label: Any) -> list[object]:
    if isinstance(label, (list, tuple, range)):
        return list(label)
    return list(np.asarray(label).flat)
