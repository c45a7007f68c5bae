"""The Checkpoint type, through which a long run saves and resumes its state."""

from __future__ import annotations

import os
import pickle
import random
import signal
import sys
import time
import types
import warnings
from collections.abc import Mapping
from typing import IO, Any, TypeVar, cast

import numpy as np

State = TypeVar("State")
POLL_SECONDS = 0.005
# Slurm sends these to every process of a job.
STOP_SIGNALS = (signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)


class Checkpoint:
    """The saved state of one run, from which a later attempt resumes it.

    A model gets one through an argument with this type. `Checkpoint()` never saves, so pass that to
    call the model directly.
    """

    def __init__(
        self, paths: Mapping[str, Any] | None = None, rng: np.random.Generator | None = None
    ) -> None:
        self._paths, self._rng = paths, rng
        # The objects that a restored state must refer to, instead of to copies. `load` sets them.
        self._live_objects: dict[str, Any] | None = None
        self._next_poll_time = 0.0

    def load(self, initial_state: State) -> State:
        """Returns the run's last saved state, or `initial_state` if there is none.

        Also restores the run's generator, and the global generators of NumPy and `random`.
        """
        self._live_objects = {"checkpoint": self, "numpy": np.random.mtrand._rand}
        if self._rng:
            self._live_objects.update(rng=self._rng, bit_generator=self._rng.bit_generator)
        if self._paths:
            self._live_objects.update(_collect_definitions(sys._getframe(1)))
        if not self._paths or not self._paths["load"]:
            return initial_state
        with open(self._paths["load"], "rb") as file:
            state, generator_states = _load_pickle(file, self._live_objects)
        self._set_generator_states(*generator_states)
        return cast(State, state)

    def save(self, state: Any) -> None:
        """Saves `state` and the generators, if a save is due or the study is stopping."""
        if self._live_objects is None:
            raise RuntimeError("call checkpoint.load before checkpoint.save")
        if not self._paths or time.monotonic() < self._next_poll_time:
            return
        self._next_poll_time = time.monotonic() + POLL_SECONDS
        if not os.path.exists(self._paths["due"]):
            return
        try:
            with open(self._paths["save"], "wb") as file:
                _dump_pickle((state, self._get_generator_states()), file, self._live_objects)
        except OSError as error:
            warnings.warn(f"a checkpoint was not saved: {error}", stacklevel=2)
            if os.path.exists(self._paths["save"]):
                os.remove(self._paths["save"])
        os.remove(self._paths["due"])

    def _get_seed_sequence(self) -> Any:
        return getattr(self._rng and self._rng.bit_generator, "seed_seq", None)

    def _get_generator_states(self) -> tuple[Any, ...]:
        return (
            self._rng and self._rng.bit_generator.state,
            getattr(self._get_seed_sequence(), "n_children_spawned", 0),
            np.random.get_state(),
            random.getstate(),
        )

    def _set_generator_states(
        self, rng_state: Any, spawn_count: int, numpy_state: Any, python_state: Any
    ) -> None:
        if self._rng:
            self._rng.bit_generator.state = rng_state
        if sequence := self._get_seed_sequence():
            sequence.spawn(spawn_count - sequence.n_children_spawned)
        np.random.set_state(numpy_state)
        random.setstate(python_state)


def _collect_definitions(frame: types.FrameType | None) -> dict[str, Any]:
    """Returns the classes, functions and sentinels that `frame` and its callers in the model name.

    Those of a notebook or a function cannot be imported, so pickle would restore a copy, for which
    `isinstance` and `==` are false. A resumed run has the same names at this point.
    """
    definitions: dict[str, Any] = {}
    visited_ids = set()

    def add_namespace(prefix: str, namespace: Mapping[str, Any]) -> None:
        for name, value in namespace.items():
            is_container = isinstance(value, (type, types.ModuleType))
            # A closure has state, so it must be saved.
            is_function = isinstance(value, types.FunctionType) and not value.__closure__
            is_definition = is_function or type(value) is object
            if not (is_container or is_definition) or name.startswith("__"):
                continue
            definitions[f"{prefix}.{name}"] = value
            if is_container and id(value) not in visited_ids and not _is_importable(value):
                visited_ids.add(id(value))
                add_namespace(f"{prefix}.{name}", vars(value))

    depth = 0
    while frame and not frame.f_globals.get("__name__", "").startswith("lexsweep."):
        add_namespace(f"globals{depth}", frame.f_globals)
        add_namespace(f"locals{depth}", frame.f_locals)
        frame, depth = frame.f_back, depth + 1
    return definitions


def _is_importable(value: type | types.ModuleType) -> bool:
    if isinstance(value, types.ModuleType):
        return sys.modules.get(value.__name__) is value
    return getattr(sys.modules.get(value.__module__), value.__name__, None) is value


def _dump_pickle(value: Any, file: IO[bytes], live_objects: Mapping[str, Any]) -> None:
    import cloudpickle

    keys = {id(live_object): key for key, live_object in live_objects.items()}

    class Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
        def persistent_id(self, item: Any) -> str | None:
            return keys.get(id(item))

    Pickler(file).dump(value)


def _load_pickle(file: IO[bytes], live_objects: Mapping[str, Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, key: str) -> Any:
            return live_objects[key]

    return Unpickler(file).load()


def ignore_stop_signals() -> None:
    """Lets this process save before lexsweep ends it. Its children keep the default actions."""

    def set_handlers(handler: Any) -> None:
        for stop_signal in default_signals:
            signal.signal(stop_signal, handler)

    default_signals = [item for item in STOP_SIGNALS if signal.getsignal(item) == signal.SIG_DFL]
    set_handlers(lambda *_: None)
    os.register_at_fork(after_in_child=lambda: set_handlers(signal.SIG_DFL))
