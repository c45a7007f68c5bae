"""Loading of function snapshots that name modules of earlier versions of the package."""

import base64
import json
from typing import Any

import pytest

import lexsweep
from lexsweep.pickling import load_snapshot


def load_pickled_value(opcodes: str) -> Any:
    """Loads a snapshot whose function is the value that the protocol 0 `opcodes` push."""
    return load_snapshot(base64.b64encode(f"({opcodes}N(lt.".encode()), [])


def load_submodule(name: str) -> Any:
    return load_pickled_value(f"ccloudpickle.cloudpickle\nsubimport\n(V{name}\ntR")


def test_public_name_is_resolved_after_its_module_has_moved() -> None:
    assert load_pickled_value("clexsweep.functions\nmodel\n") is lexsweep.model


def test_missing_submodule_is_ignored_only_in_lexsweep() -> None:
    assert load_submodule("json") is json
    assert load_submodule("lexsweep.log") is None
    with pytest.raises(ModuleNotFoundError):
        load_submodule("json.absent")
