"""Serializes a job dict as YAML. The program validates the job."""

from __future__ import annotations

import enum
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import JobError
from ..worker.signature import Signature

CONTAINERS = (tuple, list, dict, np.ndarray)


def build_model_entry(model: Any, directory: Path | None = None) -> Any:
    """Returns the job's `model` entry. A function's snapshot is written to `directory`."""
    if isinstance(model, Mapping) and get_function(model):
        return {**model, **build_model_entry(model["python"], directory)}
    if callable(model) and directory:
        return _write_function_entry(model, directory)
    if isinstance(model, (str, os.PathLike)) and os.fspath(model).endswith(".py"):
        return {"python": model}
    return model


def _write_function_entry(function: Callable[..., Any], directory: Path) -> dict[str, Any]:
    from ..pickling import serialize_snapshot
    from ..worker.fingerprint import Fingerprint

    name = Signature(function).name.replace("lambda", "model")
    snapshot_path, fingerprint = directory / f"pickled_{name}.py", Fingerprint(function)
    snapshot_path.write_text(serialize_snapshot(function, name, fingerprint), "utf-8")
    return {
        "python": str(snapshot_path),
        "function": name,
        "source": [[part, text] for part, text in fingerprint.parts.items()],
    }


def get_function(model: Any) -> Any:
    """Returns the in-memory function that `model` specifies, or None."""
    function = model.get("python") if isinstance(model, Mapping) else model
    return function if callable(function) else None


def format_literal_parameters(job: dict[str, Any]) -> dict[str, Any]:
    """Formats values of literal parameters as text, so that layers=(1, 2) is one value."""
    if not (function := get_function(job.get("model"))):
        return job
    literal_names = [
        name for name, parameter in Signature(function).parameters.items() if parameter.is_literal
    ]
    fixed_parameters, swept_parameters = dict(job.get("parameters") or {}), dict(
        job.get("sweep") or {}
    )
    for name in literal_names:
        if isinstance(fixed_parameters.get(name), CONTAINERS):
            fixed_parameters[name] = format_literal(fixed_parameters[name])
        if isinstance(swept_parameters.get(name), (tuple, list)):
            swept_parameters[name] = [
                format_literal(value) if isinstance(value, CONTAINERS) else value
                for value in swept_parameters[name]
            ]
    return {**job, "parameters": fixed_parameters or None, "sweep": swept_parameters or None}


def format_literal(value: Any) -> str:
    """Formats `value` as a Python literal. NumPy values are converted, as their repr is not one."""

    def to_builtin(item: Any) -> Any:
        if isinstance(item, (np.ndarray, np.generic)):
            return item.tolist()
        if isinstance(item, dict):
            return {to_builtin(key): to_builtin(element) for key, element in item.items()}
        if isinstance(item, (tuple, list)):
            return (tuple if isinstance(item, tuple) else list)(map(to_builtin, item))
        return item

    return str(to_builtin(value))


def generate_yaml_lines(
    job: Mapping[Any, Any], path: tuple[str, ...] = ()
) -> Iterator[tuple[str, str]]:
    """Yields each YAML line of `job` with its dotted key, such as sweep.p_fbk."""
    for name, value in job.items():
        key, prefix = (*path, str(name)), f"{'  ' * len(path)}{_format_key(name)}:"
        if isinstance(value, Mapping) and value:
            yield prefix, ".".join(key)
            yield from generate_yaml_lines(value, key)
            continue
        if key == ("seeds",) and isinstance(value, range) and value.step == 1 and value:
            value = {"from": value[0], "to": value[-1]}
        yield f"{prefix} {format_flow_value(value, '.'.join(key))}", ".".join(key)


def format_flow_value(value: Any, key: str) -> str:
    """Formats `value` in YAML flow style. `key` is used in error messages."""
    if isinstance(value, Mapping):
        items = (
            f"{_format_key(name)}: {format_flow_value(item, key)}" for name, item in value.items()
        )
        return f"{{{', '.join(items)}}}"
    is_scalar = isinstance(value, str) or getattr(value, "ndim", None) == 0
    if isinstance(value, Iterable) and not is_scalar:
        ordered = sorted(value) if isinstance(value, (set, frozenset)) else value
        return f"[{', '.join(format_flow_value(item, key) for item in ordered)}]"
    text = format_scalar(value, key)
    is_text = value is None or isinstance(value, (str, os.PathLike, enum.Enum))
    return _quote_string(text) if is_text else text


def format_scalar(value: Any, key: str) -> str:
    """Formats a scalar without quotes. Raises JobError for `key` if `value` is not a scalar."""
    # SciPy's optimisers pass such arrays.
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.ravel()[0]
    if isinstance(value, enum.Enum):
        return str(value.name)
    if isinstance(value, (bool, np.bool_)):
        return str(value).lower()
    if isinstance(value, (float, np.floating)) and math.isinf(value):
        return ".inf" if value > 0 else "-.inf"
    if value is None or isinstance(value, (str, int, float, np.number)):
        return str(value)
    if isinstance(value, os.PathLike):
        return str(os.fspath(value))
    if getattr(value, "ndim", None) == 0:
        return format_scalar(value.item(), key)
    raise JobError(f"{key} must be one number, text, flag or path, not {value!r:.60}", key)


def _format_key(name: Any) -> str:
    text = str(name)
    return (
        text
        if re.fullmatch(r"[A-Za-z]\w*", text) and text.lower() != "null"
        else _quote_string(text)
    )


def _quote_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
