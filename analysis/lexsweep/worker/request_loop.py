"""Executes the program's run requests, using the JSON-lines protocol of docs/own-model.md."""

from __future__ import annotations

import importlib.util
import json
import os
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from typing import Any

from .checkpoint import ignore_stop_signals
from .signature import Signature

PACKAGE_DIRECTORY = os.path.dirname(os.path.dirname(__file__))
FLUSH_SECONDS = 0.002
JSON_SCALAR_TYPES = (float, int, bool, type(None))


def load_model(path: str, name: str = "") -> Callable[..., Any]:
    """Imports the file `path` and returns its function `name`, or its only decorated model."""
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    spec = importlib.util.spec_from_file_location(
        os.path.basename(path).partition(".")[0], os.path.abspath(path)
    )
    if not spec or not spec.loader:
        sys.exit(f"{path} is not a Python file")
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(spec.name, module)
    spec.loader.exec_module(module)
    if name:
        return getattr(module, name, None) or sys.exit(f"{path} has no function '{name}'")
    models = {
        attribute: value
        for attribute, value in vars(module).items()
        if callable(value) and "lexsweep_options" in getattr(value, "__dict__", ())
    }
    local_models = {
        attribute: value for attribute, value in models.items() if value.__module__ == spec.name
    } or models
    if len(set(local_models.values())) != 1:
        sys.exit(
            f"{path} has the models {', '.join(local_models)}; choose one with the key 'function'"
            if local_models
            else f"no function in {path} is marked with @lexsweep.model"
        )
    return next(iter(local_models.values()))


def make_request_handler(
    function: Callable[..., Any], signature: Signature
) -> Callable[[Any], Any]:
    """Returns a function that maps a request to its encoded measures. This is the hot path."""
    import numpy as np

    from .measures import to_measure_array, to_measures

    options = signature.options
    converters = [
        (name, parameter.convert)
        for name, parameter in signature.parameters.items()
        if parameter.convert
    ]
    annotated_names = {*options.help, *options.unrepeatable}

    def encode_measure(name: str, value: Any) -> Any:
        if name not in annotated_names or value is None:
            if type(value) in JSON_SCALAR_TYPES:
                return value
            if type(value) in (np.float64, np.bool_) or (
                type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind in "biuf"
            ):
                return value.tolist()
        array = to_measure_array(name, value, options.step)
        flat_values = array.values.ravel().tolist()
        encoded = {
            "values": flat_values if array.values.ndim else flat_values[0],
            "series": array.is_series,
        }
        if not array.labels and np.asarray(value).dtype == bool:
            encoded["type"] = "flag"
        if array.lengths:
            encoded["lengths"] = array.lengths
        if array.labels:
            encoded["count"] = array.is_count
            encoded["dimensions"] = [
                {"name": dimension, "labels": labels} for dimension, labels in array.labels.items()
            ]
        if name in annotated_names:
            encoded.update(help=options.help.get(name), repeatable=name not in options.unrepeatable)
        return encoded

    def handle_request(request: Any) -> Any:
        parameters = request["parameters"]
        for name, convert in converters:
            parameters[name] = convert(parameters[name])
        return_value = signature.call_model(
            function, request["seed"], parameters, request.get("checkpoint")
        )
        if type(return_value) is not dict or not return_value:
            return_value = to_measures(return_value, options.step)
        return {str(name): encode_measure(name, value) for name, value in return_value.items()}

    return handle_request


def format_user_traceback(error: BaseException) -> str:
    """Formats the traceback of `error`, without frames from lexsweep or the import system."""
    exception = traceback.TracebackException.from_exception(error)
    exception.stack[:] = [
        frame
        for frame in exception.stack
        if not frame.filename.startswith((PACKAGE_DIRECTORY + os.sep, "<frozen"))
    ]
    return "".join(exception.format()).strip()


def collect_warnings() -> list[str]:
    """Returns the list to which each later warning is appended."""
    texts: list[str] = []

    def record_warning(
        message: object,
        category: type[Warning],
        filename: str,
        lineno: int,
        file: object = None,
        line: object = None,
    ) -> None:
        texts.append(f"{os.path.basename(filename)}:{lineno}: {category.__name__}: {message}")

    warnings.showwarning = record_warning
    return texts


def serve_requests(
    handle_request: Callable[[Any], Any],
    send_messages: Callable[[list[Any]], None],
    warning_texts: list[str],
) -> None:
    """Handles requests until stdin closes. Batches responses, as a write costs more than a fast
    run.
    """
    partial_line = b""
    while chunk := os.read(0, 1 << 20):
        lines, _, partial_line = (partial_line + chunk).rpartition(b"\n")
        responses = []
        requests = json.loads(b"[%b]" % lines.replace(b"\n", b","))
        start_time = time.monotonic()
        flush_deadline = start_time + FLUSH_SECONDS
        for request in requests:
            try:
                responses.append({"id": request["id"], "measures": handle_request(request)})
            except (Exception, SystemExit) as error:
                responses.append({"id": request["id"], "error": format_user_traceback(error)})
            if warning_texts:
                responses[-1]["warnings"] = list(dict.fromkeys(warning_texts))
                warning_texts.clear()
            end_time = time.monotonic()
            responses[-1]["seconds"] = (end_time - start_time) // 1e-6 / 1e6
            start_time = end_time
            if end_time > flush_deadline:
                send_messages(responses)
                start_time = time.monotonic()
                responses, flush_deadline = [], start_time + FLUSH_SECONDS
        send_messages(responses)


def main() -> None:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Redirect the model's stdout, including that of C code, to stderr.
    os.environ["LEXSWEEP_SERVING"] = "1"
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # There is already one worker per core.
    encode_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode

    def send_messages(messages: list[Any]) -> None:
        output.write("".join([encode_json(message) + "\n" for message in messages]).encode())
        output.flush()

    warning_texts = collect_warnings()
    try:
        function = load_model(*sys.argv[1:])
        signature = Signature(function)
        handle_request = make_request_handler(function, signature)
    except Exception as error:
        sys.exit(format_user_traceback(error))
    if signature.checkpoint_name:
        ignore_stop_signals()
    send_messages([signature.build_declaration()])
    serve_requests(handle_request, send_messages, warning_texts)
