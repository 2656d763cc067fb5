"""Edits the firmware's source for viper's sake, and leaves every line number as it was."""

import ast
from collections.abc import Iterable, Iterator
from copy import deepcopy

from seatloop.board.flashing.parts import joined

Edit = tuple[ast.stmt | ast.expr, str]

_INLINE = "seatloop_fw.inline"


def edited(source: bytes, edits: Iterable[Edit]) -> bytes:
    lines = source.splitlines(keepends=True)
    for node, text in sorted(edits, key=lambda edit: (-edit[0].lineno, -edit[0].col_offset)):
        first, last = node.lineno - 1, (node.end_lineno or 0) - 1
        before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
        lines[first : last + 1] = [before + text.encode() + after] + [b"\n"] * (last - first)
    return b"".join(lines)


def written_out(source: bytes, inline_source: bytes, *, joins: bool = True) -> bytes:
    """With each call of an `inline` formula replaced by its body, and each part joined."""
    if _INLINE.encode() not in source:
        return source
    source = joined(source) if joins else source
    tree = ast.parse(source)
    formulas: dict[str, ast.FunctionDef] = {}
    defined = {n.name: n for n in ast.parse(inline_source).body if isinstance(n, ast.FunctionDef)}
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module == _INLINE:
            formulas |= {
                n.asname or n.name: defined[n.name] for n in node.names if n.name in defined
            }
    expander = _Expander(formulas)

    def edits(node: ast.AST) -> Iterator[Edit]:
        if isinstance(node, ast.Call) and expander.formula_of(node):
            yield node, f"({ast.unparse(expander.visit(node))})"
        else:
            for child in ast.iter_child_nodes(node):
                yield from edits(child)

    return edited(source, edits(tree))


class _Expander(ast.NodeTransformer):
    def __init__(self, formulas: dict[str, ast.FunctionDef]) -> None:
        self._formulas = formulas

    def formula_of(self, call: ast.Call) -> ast.FunctionDef | None:
        return self._formulas.get(call.func.id) if isinstance(call.func, ast.Name) else None

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if not (formula := self.formula_of(node)):
            return node
        names = [parameter.arg for parameter in formula.args.args]
        if len(names) != len(node.args):
            raise SyntaxError(f"{formula.name} takes {', '.join(names)}", ("", node.lineno, 0, ""))
        result = formula.body[-1]
        assert isinstance(result, ast.Return) and result.value
        body: ast.AST = _Binder(dict(zip(names, node.args, strict=True))).visit(
            deepcopy(result.value)
        )
        return body


class _Binder(ast.NodeTransformer):
    def __init__(self, arguments: dict[str, ast.expr]) -> None:
        self._arguments = arguments

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._arguments.get(node.id, node)
