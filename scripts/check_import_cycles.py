#!/usr/bin/env python3
"""Exits with status 1 if the modules or subpackages of the listed packages have an import cycle.

Imports inside functions and under TYPE_CHECKING count too.
"""

import argparse
import ast
import graphlib
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path


def find_modules(package_directory: Path) -> Iterator[tuple[str, Path]]:
    """Yields the dotted name and the path of each module in the package."""
    for path in sorted(package_directory.rglob("*.py")):
        parts = path.relative_to(package_directory.parent).with_suffix("").parts
        yield ".".join(parts).removesuffix(".__init__"), path


def find_imports(module: str, paths: dict[str, Path]) -> Iterator[str]:
    """Yields the name of each module that `module` imports. `paths` has the known modules."""
    package = module if paths[module].stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(paths[module].read_bytes(), paths[module])):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                submodule = f"{base}.{alias.name}"
                yield submodule if submodule in paths else base


def find_cycle(paths: dict[str, Path]) -> list[str]:
    """Returns a cycle in which each name imports the next, or [] if there is none."""
    edges = [(module, target) for module in paths for target in find_imports(module, paths)]
    # Truncating the names to `depth` components merges each subpackage into one node.
    for depth in range(max(module.count(".") for module in paths) + 1, 0, -1):
        sorter: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
        for edge in edges:
            importer, imported = (".".join(name.split(".")[:depth]) for name in edge)
            if importer != imported:
                sorter.add(imported, importer)
        try:
            sorter.prepare()
        except graphlib.CycleError as error:
            return list(error.args[1])
    return []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", metavar="PACKAGE_DIRECTORY", type=Path, nargs="+")
    paths: dict[str, Path] = {}
    for directory in parser.parse_args().directories:
        if not (directory / "__init__.py").is_file():
            parser.error(f"{directory} is not a package: it has no __init__.py")
        paths.update(find_modules(directory.resolve()))
    if cycle := find_cycle(paths):
        sys.exit(f"import cycle: {' -> '.join(cycle)}")


if __name__ == "__main__":
    main()
