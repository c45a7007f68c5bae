"""Tests of scripts/check_import_cycles.py."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "check_import_cycles.py"


@pytest.mark.parametrize(
    "source, expected_edge",
    [
        ("def load():\n    from .sub import inner", "package.outer -> package.sub.inner"),
        ("if TYPE_CHECKING:\n    import package.sub.inner", "package.outer -> package.sub.inner"),
        ("from .sub.leaf import VALUE", "package.outer -> package.sub"),
    ],
)
def test_checker_reports_an_import_cycle(tmp_path: Path, source: str, expected_edge: str) -> None:
    package = tmp_path / "package"
    (package / "sub").mkdir(parents=True)
    for name in ("__init__.py", "outer.py", "sub/__init__.py", "sub/leaf.py"):
        (package / name).touch()
    (package / "sub/inner.py").write_text("from .. import outer")
    argv = [sys.executable, str(SCRIPT), str(package)]
    assert subprocess.run(argv).returncode == 0

    (package / "outer.py").write_text(source)
    process = subprocess.run(argv, capture_output=True, text=True)
    assert process.returncode == 1
    assert expected_edge in process.stderr
