"""Prepares the firmware's source for a desktop interpreter."""

import ast
from pathlib import Path
from typing import Literal

ViperAs = Literal["bytecode", "native", "checked"]

_VIPER = "@micropython.viper"
TRAPS = """
def _word(value):
    if not -0x80000000 <= value <= 0x7FFFFFFF:
        raise OverflowError("%d doesn't fit a 32-bit word" % value)
    return value

def _small(value):
    if isinstance(value, int) and not -0x40000000 <= value < 0x40000000:
        raise OverflowError("%d would be allocated on a board" % value)
    return value
"""


def stage(flash: Path, code: Path, viper_as: ViperAs) -> None:
    """Copy every module in `flash` to `code`, as it will run."""
    for source in flash.rglob("*.py"):
        target = code / source.relative_to(flash)
        target.parent.mkdir(parents=True, exist_ok=True)
        text = source.read_text(encoding="utf-8", errors="replace")
        target.write_text(_prepare(text, viper_as), encoding="utf-8")


def _prepare(source: str, viper_as: ViperAs) -> str:
    """Replace viper, which is 64-bit on a desktop. Python's integers match a board's results."""
    if viper_as == "checked" and _VIPER in source:
        return ast.unparse(with_overflow_traps(source)) + TRAPS
    return source.replace(_VIPER, "@micropython.native" if viper_as == "native" else "")


def with_overflow_traps(source: str) -> ast.Module:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and _VIPER in ast.unparse(node):
            _OverflowTrap().generic_visit(node)
    return ast.fix_missing_locations(tree)


class _OverflowTrap(ast.NodeTransformer):
    """Checks that a viper function's arithmetic fits 32 bits, and what it passes on fits 31."""

    _CAN_GROW = (ast.Add, ast.Sub, ast.Mult, ast.LShift)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        return _if_it_fits(node) if isinstance(node.op, self._CAN_GROW) else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        return node  # an index that overflowed would be out of range

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        current = ast.parse(ast.unparse(node.target), mode="eval").body
        result = ast.BinOp(ast.increment_lineno(current, node.lineno - 1), node.op, node.value)
        value = self.visit(ast.copy_location(result, node))
        return ast.copy_location(ast.Assign([node.target], value), node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if ast.unparse(node.func) not in ("int", "range", "ptr8", "ptr32"):
            node.args = [_call("_small", argument) for argument in node.args]
        return node

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        self.generic_visit(node)
        node.value = node.value and _call("_small", node.value)
        return node


def _if_it_fits(value: ast.expr) -> ast.expr:
    """As `_word(value)`, but with no call unless it fails."""
    trap = ast.parse(
        "_v if -0x80000000 <= (_v := 0) <= 0x7FFFFFFF else _word(_v)", mode="eval"
    ).body
    for node in list(ast.walk(trap)):
        ast.copy_location(node, value)
        if isinstance(node, ast.NamedExpr):
            node.value = value
    return trap


def _call(name: str, argument: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), [argument], [])
