"""Finds the source of a code object. Unlike bytecode, source is portable across Python versions.

The file or notebook cell may have changed since the function was defined. Its text is therefore
accepted only if it compiles to an equal code object.

Stored names: snapshots in results files refer to `lexsweep.code_source.CodeSource` and its fields.
Do not move or rename them.
"""

from __future__ import annotations

import __future__

import ast
import functools
import inspect
import linecache
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType

FUTURE_FLAGS = __future__.annotations.compiler_flag


@dataclass(frozen=True)
class CodeSource:
    """The top-level statement that defines a function, and the key of its code object in it."""

    filename: str
    statement: str
    statement_line: int
    flags: int
    name: str
    line: int
    ordinal: int  # Index among code objects with equal name and line, such as lambdas.

    def compile_code(self) -> CodeType:
        text = "\n" * (self.statement_line - 1) + self.statement
        return _find_matches(
            _compile_source(text, self.filename, self.flags), self.name, self.line
        )[self.ordinal]

    def get_function_text(self) -> str:
        """Returns the function's source with its decorators. It is stored in fingerprints.

        For lambdas on one line, returns the source of all of them, followed by the ordinal.
        """
        lines = self.statement.split("\n")
        texts = []
        for node in ast.walk(_parse_source(self.statement)):
            if (
                not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda))
                or _get_first_line(node) != self.line - self.statement_line + 1
            ):
                continue
            if isinstance(node, ast.Lambda):
                texts.append(ast.get_source_segment(self.statement, node) or "")
            else:
                texts.append("\n".join(lines[_get_first_line(node) - 1 : node.end_lineno]))
        return "\n".join(texts) + (f"  # number {self.ordinal + 1}" if self.ordinal else "")


def find_source(code: CodeType) -> CodeSource | None:
    """Returns None for interactive, generated or rewritten `code`, or if its file changed."""
    if source := _find_in_text(code, code.co_filename, _read_cached_text(code.co_filename)):
        return source
    linecache.checkcache(code.co_filename)  # the module may have been reloaded
    return _find_in_text(code, code.co_filename, _read_cached_text(code.co_filename))


def walk_code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yields `code` and all code objects nested in it."""
    yield code
    for constant in filter(inspect.iscode, code.co_consts):
        yield from walk_code_objects(constant)


def _read_cached_text(filename: str) -> str:
    return "".join(linecache.getlines(filename))


@functools.lru_cache(maxsize=4096)
def _find_in_text(code: CodeType, filename: str, text: str) -> CodeSource | None:
    flags, name, line = code.co_flags & FUTURE_FLAGS, code.co_name, code.co_firstlineno
    try:
        node = next(
            node
            for node in _parse_source(text).body
            if _get_first_line(node) <= line <= (node.end_lineno or 0)
        )
        start = _get_first_line(node)
        statement = "\n".join(text.split("\n")[start - 1 : node.end_lineno]) + "\n"
        # A notebook compiles statements separately, which can give different bytecode from a
        # module.
        statement_module = _compile_source("\n" * (start - 1) + statement, filename, flags)
        for module in (statement_module, _compile_source(text, filename, flags)):
            if code in (matches := _find_matches(module, name, line)):
                return CodeSource(
                    filename, statement, start, flags, name, line, matches.index(code)
                )
    except (StopIteration, SyntaxError, ValueError):
        pass
    return None


def _get_first_line(node: ast.stmt | ast.expr) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def _find_matches(module: CodeType, name: str, line: int) -> list[CodeType]:
    return [
        code
        for code in walk_code_objects(module)
        if (code.co_name, code.co_firstlineno) == (name, line)
    ]


@functools.lru_cache(maxsize=64)
def _parse_source(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the user saw any SyntaxWarning when it was first compiled
        return ast.parse(text)


@functools.lru_cache(maxsize=64)
def _compile_source(text: str, filename: str, flags: int) -> CodeType:
    module: CodeType = compile(
        _parse_source(text),
        filename,
        "exec",
        flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT,
        dont_inherit=True,
    )
    return module
