"""Starts a Python model so that user modules are loaded from a snapshot.

Usage: python start.py DIRECTORY (SCRIPT | -m MODULE | -c CODE) [ARGUMENT...]

A module at /a/b.py is read from DIRECTORY/modules/a/b.py, and copied there on first use. On SIGURG
this script also copies the modules that those could import later, and prints their paths and the
package versions. The program embeds this file. It must run on any Python 3, so it avoids recent
features.
"""

import os
import runpy
import signal
import sys
import types
from importlib import machinery, util

SNAPSHOT_DIRECTORY = sys.argv[1]
MODULES_DIRECTORY, SHADOW_TREE = os.path.join(SNAPSHOT_DIRECTORY, "modules"), os.path.join(
    SNAPSHOT_DIRECTORY, "mirror"
)
STANDARD_LIBRARY = os.path.dirname(os.path.realpath(os.__file__)) + os.sep
REPORT_DESCRIPTOR = os.dup(1)  # Duplicated, since the model may redirect stdout.
get_installed_code = machinery.SourceFileLoader.get_code


def get_original_path(path: str) -> str:
    """Resolves `path`, and maps it from the shadow tree to the user's tree."""
    real_path = os.path.realpath(path)
    return (
        real_path[len(SHADOW_TREE) :] if real_path.startswith(SHADOW_TREE + os.sep) else real_path
    )


class LexsweepFinder:
    """Finds the lexsweep package that matches the program, ahead of any other installation."""

    PACKAGES_DIRECTORY = os.environ.get("LEXSWEEP_PACKAGES", "")

    @classmethod
    def find_spec(cls, name: str, *_: object) -> "machinery.ModuleSpec | None":
        is_lexsweep = name == "lexsweep" and cls.PACKAGES_DIRECTORY
        return (
            machinery.PathFinder.find_spec(name, [cls.PACKAGES_DIRECTORY]) if is_lexsweep else None
        )


def is_installed(path: str) -> bool:
    parent, is_in_lexsweep, _ = path.rpartition("/lexsweep/")
    return (
        path.startswith(STANDARD_LIBRARY)
        or "/site-packages/" in path
        or "/dist-packages/" in path
        or bool(is_in_lexsweep)
        and os.path.isfile(parent + "/lexsweep/worker/__main__.py")
    )


def read_snapshot_source(path: str) -> bytes:
    """Returns the snapshot's copy of `path`, which it creates if necessary."""
    original = get_original_path(path)
    copy_path = MODULES_DIRECTORY + original
    if not os.path.exists(copy_path):
        os.makedirs(os.path.dirname(copy_path), exist_ok=True)
        temporary_path = "%s.%d" % (copy_path, os.getpid())
        with open(original, "rb") as source, open(temporary_path, "wb") as target:
            target.write(source.read())
        os.rename(temporary_path, copy_path)
    with open(copy_path, "rb") as source:
        return source.read()


def get_code(loader: machinery.SourceFileLoader, name: str) -> "types.CodeType | None":
    path = str(loader.path)
    if is_installed(path) or is_installed(get_original_path(path)):
        return get_installed_code(loader, name)
    return compile(read_snapshot_source(path), path, "exec", dont_inherit=True)


def find_module_source(name: str, directories: "list[str]") -> "str | None":
    """Returns the path of module `name`, on disk or in the snapshot, without importing it."""
    for directory in directories:
        stem = os.path.join(directory or os.getcwd(), *name.split("."))
        for path in (os.path.join(stem, "__init__.py"), stem + ".py"):
            if os.path.isfile(path) or os.path.isfile(MODULES_DIRECTORY + get_original_path(path)):
                return path
    return None


class DeletedModuleFinder:
    """Finds a module that was deleted or moved after the snapshot was taken."""

    @staticmethod
    def find_spec(
        name: str, path: "list[str] | None" = None, target: object = None
    ) -> "machinery.ModuleSpec | None":
        source_path = find_module_source(name.rpartition(".")[2], list(path or sys.path))
        return util.spec_from_file_location(name, source_path) if source_path else None


def find_imported_files(path: str, package_names: "set[str]") -> "list[str | None]":
    """Returns the files that `path` may import. Adds top-level names to `package_names`."""
    import ast

    source_paths = []
    for node in ast.walk(ast.parse(read_snapshot_source(path))):
        if (
            isinstance(node, ast.Call)
            and node.args
            and isinstance(node.args[0], ast.Constant)
            and "import_module" in ast.dump(node.func)
        ):
            source_paths.append(find_module_source(str(node.args[0].value), sys.path))
        if not isinstance(node, (ast.Import, ast.ImportFrom)):
            continue
        level, package = getattr(node, "level", 0), getattr(node, "module", None)
        parent = os.path.join(os.path.dirname(path), *[".."] * (level - 1))
        directories = [parent] if level else sys.path
        for alias in node.names:
            parts = (package + "." + alias.name if package else alias.name).split(".")
            package_names.update([] if level else parts[:1])
            source_paths += [
                find_module_source(".".join(parts[: end + 1]), directories)
                for end in range(len(parts))
            ]
    return source_paths


def find_versions(package_names: "set[str]") -> "dict[str, str]":
    """Returns the versions of Python and of the installed `package_names`, imported or not."""
    versions = {"Python": "%d.%d.%d" % sys.version_info[:3]}
    for name in package_names - set(getattr(sys, "stdlib_module_names", ())) - {"lexsweep"}:
        module = sys.modules.get(name)
        spec = getattr(module, "__spec__", None) if module else util.find_spec(name)
        origin = str(spec.origin) if spec else ""
        if name.startswith("_") or not is_installed(origin):
            continue
        version = vars(module).get("__version__") if module else None
        if not isinstance(version, str):
            version = read_installed_version(name, origin)
        if version:
            versions[name] = version
    return versions


def read_installed_version(name: str, origin: str) -> "str | None":
    """Parses the version from the metadata directory's name; importlib.metadata imports slowly."""
    directory = origin[: origin.rfind(os.sep + name)]
    entries = [
        entry
        for entry in (os.listdir(directory) if os.path.isdir(directory) else ())
        if entry.endswith((".dist-info", ".egg-info")) and entry.count("-") > 1
    ]
    # A distribution's name may differ from its package's, as with scikit-learn.
    for entry in sorted(entries, key=lambda item: not item.lower().startswith(name.lower() + "-")):
        if entry.lower().startswith(name.lower() + "-") or provides_package(
            os.path.join(directory, entry), name
        ):
            return os.path.splitext(entry)[0].split("-")[1]
    return None


def provides_package(metadata_directory: str, name: str) -> bool:
    for file, line in (("top_level.txt", name + "\n"), ("RECORD", name + "/__init__.py,")):
        if os.path.isfile(os.path.join(metadata_directory, file)):
            with open(os.path.join(metadata_directory, file), errors="replace") as listing:
                return "\n" + line in "\n" + listing.read()
    return False


def report_modules(*_: object) -> None:
    # The program repeats SIGURG until it gets a reply.
    signal.signal(signal.SIGURG, signal.SIG_IGN)
    import json

    modules = [
        os.path.join(directory, name)[len(MODULES_DIRECTORY) :]
        for directory, _, names in os.walk(MODULES_DIRECTORY)
        for name in names
    ]
    package_names = {name for name in sys.modules if "." not in name}
    for path in modules:  # The loop appends to the list.
        try:
            imported_paths = {
                get_original_path(imported_path)
                for imported_path in find_imported_files(path, package_names)
                if imported_path
            }
        except (SyntaxError, ValueError, OSError):
            continue  # Importing this module would raise the error, with a traceback.
        modules += [
            imported_path
            for imported_path in imported_paths
            if not is_installed(imported_path) and imported_path not in modules
        ]
    report = {"modules": modules, "versions": find_versions(package_names)}
    os.write(REPORT_DESCRIPTOR, (json.dumps(report) + "\n").encode())


def wrap_exec(exec_function: "types.FunctionType") -> object:
    """Wraps `exec_function` to create a marker file, so the program expects no module report."""
    original_pid = os.getpid()

    def record_and_exec(*arguments: object) -> object:
        if os.getpid() == original_pid:
            open(os.path.join(SNAPSHOT_DIRECTORY, "replaced"), "w").close()
        return exec_function(*arguments)

    return record_and_exec


def main() -> None:
    for name in ("execv", "execve"):
        setattr(os, name, wrap_exec(getattr(os, name)))
    sys.meta_path.insert(0, LexsweepFinder)
    setattr(machinery.SourceFileLoader, "get_code", get_code)
    sys.meta_path.append(DeletedModuleFinder)  # type: ignore[arg-type]
    signal.signal(signal.SIGURG, report_modules)
    sys.argv = sys.argv[2:]
    is_script = sys.argv[0] not in ("-m", "-c")
    if os.path.realpath(sys.path[0]) == SNAPSHOT_DIRECTORY:  # False under -I or -P.
        sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0])) if is_script else os.getcwd()
    if sys.argv[0] == "-m":
        del sys.argv[0]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        return
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    if is_script:
        path = module.__file__ = os.path.abspath(sys.argv[0])
        exec(compile(read_snapshot_source(path), path, "exec"), vars(module))
    else:
        exec(sys.argv.pop(1), vars(module))


# Keeps this module alive after the model replaces __main__.
LAUNCHER_MODULE = sys.modules["__main__"]
main()
