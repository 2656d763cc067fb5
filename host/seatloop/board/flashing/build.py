"""Writes the firmware's declared constants and formulas into its source, for viper to fold.

Line numbers are preserved, so a board's traceback matches the source.
"""

import ast
import functools
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from seatloop.board.flashing.rewriting import Edit, edited, written_out
from seatloop.errors import BoardError

_ONLY_DECLARE = ("layout", "wire", "signals", "settings", "inline")
_FORMULAS = "seatloop_fw/inline.py"
_LITERALS = (int, tuple, dict)


def build(sources: Mapping[str, bytes]) -> dict[str, bytes]:
    """Sources and results are keyed by path. Modules of declarations only are left out."""
    return dict(_build(tuple(sources.items())))


@functools.lru_cache(maxsize=4)
def _build(sources: tuple[tuple[str, bytes], ...]) -> dict[str, bytes]:
    builder = _Builder(dict(sources))
    return {path: builder.built(path) for path, _ in sources if not _only_declares(path)}


def _only_declares(path: str) -> bool:
    return path.removesuffix(".py").rpartition("/")[2] in _ONLY_DECLARE


class _Builder:
    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self._sources = dict(sources)
        self._trees: dict[str, ast.Module] = {}
        self._scopes: dict[str, dict[str, Any]] = {}

    def built(self, path: str) -> bytes:
        edits = list(self._edits(path))
        return edited(self._sources[path], edits)

    def _edits(self, path: str) -> Iterator[Edit]:
        scope = dict(self._scope(path))
        for node in self._trees[path].body:
            if isinstance(node, ast.ImportFrom) and node.module:
                kept = [
                    name for name in node.names if not self._is_declared(node.module, name.name)
                ]
                if kept != node.names:
                    yield node, ast.unparse(ast.ImportFrom(node.module, kept, 0)) if kept else ""
            elif isinstance(node, ast.ClassDef) and node.name in scope:
                yield node, ""
            else:
                if name := _constant_name(node):
                    del scope[name]  # MicroPython folds a module's own constants
                yield from _inlined(node, scope, path)

    def _scope(self, path: str) -> dict[str, Any]:
        """What is known of a module's names before it runs."""
        if path in self._scopes:
            return self._scopes[path]
        scope = self._scopes[path] = {}
        try:
            self._sources[path] = written_out(
                self._sources[path], self._sources.get(_FORMULAS, b"")
            )
            self._trees[path] = tree = ast.parse(self._sources[path], path)
        except SyntaxError as error:
            raise BoardError(
                f"{path} doesn't compile: {error.msg}, on line {error.lineno}."
            ) from None
        for node in tree.body:
            if isinstance(node, ast.ImportFrom) and node.module and self._path_of(node.module):
                for name in node.names:
                    if (value := self._look_up(node.module, name.name)) is not None:
                        scope[name.asname or name.name] = value
            elif _only_declares(path) or _is_layout(node, scope):
                exec(compile(ast.Module([node], []), path, "exec"), scope)
            elif isinstance(node, ast.Assign) and (name_of_constant := _constant_name(node)):
                scope[name_of_constant] = eval(ast.unparse(node.value), {**scope, "const": int})
        return scope

    def _path_of(self, module: str) -> str | None:
        paths = (module.replace(".", "/") + end for end in (".py", "/__init__.py"))
        return next((path for path in paths if path in self._sources), None)

    def _look_up(self, module: str, name: str) -> object:
        if path := self._path_of(f"{module}.{name}"):
            return SimpleNamespace(**self._scope(path))
        path = self._path_of(module)
        return self._scope(path).get(name) if path else None

    def _is_declared(self, module: str, name: str) -> bool:
        if path := self._path_of(f"{module}.{name}"):
            return _only_declares(path)
        return self._look_up(module, name) is not None


def _constant_name(node: ast.stmt) -> str | None:
    match node:
        case ast.Assign([ast.Name(name)], ast.Call(ast.Name("const"))):
            return name
    return None


def _is_layout(node: ast.stmt, scope: dict[str, Any]) -> bool:
    bases = node.bases if isinstance(node, ast.ClassDef) else []
    return any(hasattr(_value_of(base, scope), "FIELDS") for base in bases)


def _value_of(node: ast.AST, scope: dict[str, Any]) -> object:
    if isinstance(node, ast.Attribute):
        return getattr(_value_of(node.value, scope), node.attr, None)
    return scope.get(node.id) if isinstance(node, ast.Name) else None


def _is_plain_slot(node: ast.expr) -> bool:
    """Whether it is an array's entry that can be evaluated twice."""
    acts = any(isinstance(part, ast.Call | ast.NamedExpr) for part in ast.walk(node))
    return isinstance(node, ast.Subscript) and not acts


def _inlined(node: ast.AST, scope: dict[str, Any], path: str) -> Iterator[Edit]:
    if isinstance(node, ast.AugAssign) and _is_plain_slot(node.target):
        # Viper's code for `a[i] += b` is larger and slower than for `a[i] = a[i] + b`.
        slot = ast.unparse(node.target)
        result = ast.unparse(ast.BinOp(node.target, node.op, node.value))
        line = ("\n" * (node.lineno - 1) + f"{slot} = {result}").encode()
        yield node, edited(line, _inlined(ast.parse(line), scope, path)).decode().strip()
        return
    if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
        if isinstance(value := _value_of(node, scope), _LITERALS):
            yield node, f"({value!r})"
            return
        owner = _value_of(node.value, scope) if isinstance(node, ast.Attribute) else None
        if hasattr(owner, "FIELDS"):
            raise BoardError(f"{path}, line {node.lineno}: {ast.unparse(node)} is not declared.")
    for child in ast.iter_child_nodes(node):
        if child._fields:  # operators have none, and are a third of all nodes
            yield from _inlined(child, scope, path)
