"""Client of the persistent `lexsweep serve` process, which evaluate reuses between calls."""

from __future__ import annotations

import functools
import json
import math
import os
import select
import shutil
import socket
import struct
import subprocess
import tempfile
import threading
import time
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import JobError, RunError
from ..program import PathLike, build_environment, find_program
from .jobs import build_model_entry, format_flow_value, format_scalar, get_function

FRAME_HEADER = struct.Struct("QQ")
POLL_SECONDS = 0.0005  # Busy-wait this long, since a wake-up takes longer than a short run.
MAX_CLIENTS = 8
encode_json = json.JSONEncoder().encode
_thread_state = threading.local()


class EvaluationClient:
    def __init__(self, model: Any, program: PathLike | None) -> None:
        path = find_program(program)
        self._socket, child_socket = socket.socketpair()
        temporary_directory = Path(tempfile.mkdtemp(prefix="lexsweep-job-"))
        weakref.finalize(self, shutil.rmtree, temporary_directory, ignore_errors=True)
        model_entry = build_model_entry(model, temporary_directory)
        # Omit the source: only results files need it, and it may exceed the command-line limit.
        model_text = format_flow_value(
            {**model_entry, "source": []} if get_function(model) else model_entry, "model"
        )
        with child_socket:
            self._process = subprocess.Popen(
                [path, "serve", "--", model_text],
                stdin=child_socket.fileno(),
                env=build_environment(),
                start_new_session=True,
            )
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)
        self._close = weakref.finalize(
            self, _close_connection, self._socket, self._process, os.getpid()
        )
        self._files = [path, *_parse_header(self._send_request(b"")[0])["files"]]
        self._cache_key = self._read_cache_key()

    def is_current(self) -> bool:
        """False after a fork, a change of working directory, or an edit or rebuild of the model."""
        return self._close.alive and self._read_cache_key() == self._cache_key

    def evaluate_point(
        self, seeds: Iterable[int], measures: list[str], point: Mapping[str, Any]
    ) -> dict[str, NDArray[np.float64]]:
        settings = [
            f'{encode_json(name)}:"{value}"'
            if type(value) in (float, int)
            else f"{encode_json(name)}:{encode_json(format_scalar(value, name))}"
            for name, value in point.items()
        ]
        seed_texts = [str(int(seed)) for seed in seeds]
        header, values = self._send_request(
            f'{{"seeds":[{",".join(seed_texts)}],'
            f'"measures":[{",".join(map(encode_json, measures))}],'
            f'"parameters":{{{",".join(settings)}}}}}\n'.encode()
        )
        return {
            name: np.ndarray(shape, np.float64, values, offset)
            for name, shape, offset in _parse_layout(header, len(seed_texts))
        }

    def _read_cache_key(self) -> object:
        try:
            return os.getpid(), os.getcwd(), [os.stat(file).st_mtime_ns for file in self._files]
        except OSError:
            return math.nan

    def _send_request(self, request: bytes) -> tuple[bytes, bytearray]:
        """Sends `request`, and returns the header and the payload of the response."""
        try:
            self._socket.sendall(request, socket.MSG_NOSIGNAL)
            spin_deadline = time.perf_counter() + POLL_SECONDS
            while not self._poll.poll(0) and time.perf_counter() < spin_deadline:
                os.sched_yield()
            first_chunk = self._socket.recv(1 << 16)
            header_size, payload_size = FRAME_HEADER.unpack_from(first_chunk)
            header_end = FRAME_HEADER.size + header_size
            response = bytearray(first_chunk)
            while len(response) < header_end + payload_size:
                if not (chunk := self._socket.recv(1 << 20)):
                    raise ConnectionError
                response += chunk
            return bytes(response[FRAME_HEADER.size : header_end]), response[header_end:]
        except (ConnectionError, struct.error):
            self._close()
            raise RunError(
                "the model crashed the program, which exited with status "
                f"{self._process.returncode}"
            ) from None
        except BaseException:
            self._close()  # The next call would otherwise receive this response.
            raise


def get_client(model: Any, program: PathLike | None) -> EvaluationClient:
    """Returns a cached client. The cache is per thread, so that threads evaluate concurrently."""
    clients: dict[object, EvaluationClient] = vars(_thread_state).setdefault("clients", {})
    key: tuple[object, ...] = (model if isinstance(model, str) else repr(model), program)
    if function := get_function(model):
        from ..worker.fingerprint import Fingerprint

        key += tuple(Fingerprint(function).parts.items())
    if (client := clients.get(key)) and client.is_current():
        return client
    clients.pop(key, None)
    if len(clients) >= MAX_CLIENTS:
        del clients[next(iter(clients))]
    clients[key] = EvaluationClient(model, program)
    return clients[key]


def _close_connection(
    connection: socket.socket, process: subprocess.Popen[bytes], owner_pid: int
) -> None:
    connection.close()
    if os.getpid() == owner_pid:
        process.kill()
        process.wait()


def _parse_header(header: bytes) -> Any:
    """Parses a response's `header`. Raises JobError or RunError if it reports an error."""
    response = json.loads(header)
    if "error" not in response:
        return response
    message, key = response["error"], response["key"]
    if not response["is_input"]:
        raise RunError(message)
    raise JobError(message if key in message else f"{key}: {message}", key)


@functools.lru_cache(maxsize=256)
def _parse_layout(header: bytes, seed_count: int) -> list[tuple[str, tuple[int, ...], int]]:
    """Returns the name, shape and byte offset of each measure in a response's payload."""
    layout, offset = [], 0
    for name, shape in _parse_header(header)["shapes"].items():
        layout.append((name, (seed_count, *shape), offset))
        offset += 8 * seed_count * math.prod(shape)
    return layout
