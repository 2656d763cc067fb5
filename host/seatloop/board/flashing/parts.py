"""Joins a function's `@part`s into it, because a call costs a board too much time and code.

The parts follow their function in the order of their calls. So blanking the calls, the headers and
the returns leaves one function, with every line where it was.
"""

import ast
from collections.abc import Iterator
from typing import NoReturn

_INDENT = 4


def joined(source: bytes) -> bytes:
    """Raises SyntaxError for a part that would mean something else once it is joined."""
    return _Joiner(source).joined() if b"@part" in source else source


class _Joiner:
    def __init__(self, source: bytes) -> None:
        self._lines = source.splitlines(keepends=True)
        self._waiting = ast.parse(source).body
        self._parts = {
            n.name for n in self._waiting if isinstance(n, ast.FunctionDef) and _is_part(n)
        }

    def joined(self) -> bytes:
        while self._waiting:
            if isinstance(node := self._waiting.pop(0), ast.FunctionDef):
                if _is_part(node):
                    _refuse(node, f"{node.name} must be called by the function above it")
                self._join_into(node, 0)
        return b"".join(self._lines)

    def _join_into(self, caller: ast.FunctionDef, shift: int) -> set[str]:
        """Returns every name that the caller and its parts assign."""
        names = [node for node in ast.walk(caller) if isinstance(node, ast.Name)]
        used = {name.id for name in names} | {each.arg for each in caller.args.args}
        assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        for statement, call in self._calls_in(caller):
            part = self._take(statement, call)
            part_shift = shift + statement.col_offset - _INDENT
            self._blank(statement.lineno, statement.end_lineno)
            for at in range(part.lineno, part.end_lineno or 0):
                self._lines[at] = b" " * part_shift + self._lines[at]
            self._blank(part.decorator_list[0].lineno, part.body[0].lineno - 1)
            if ast.get_docstring(part):
                self._blank(part.body[0].lineno, part.body[0].end_lineno)
            is_tail = isinstance(statement, ast.Return)
            handed_back = used if is_tail else self._drop_return(part, statement)
            changed = self._join_into(part, part_shift)
            if clashes := changed & used - handed_back:
                _refuse(part, f"{part.name} changes its caller's {min(clashes)}, so must return it")
            assigned |= changed
        return assigned

    def _calls_in(self, caller: ast.FunctionDef) -> Iterator[tuple[ast.stmt, ast.Call]]:
        statements = [node for node in ast.walk(caller) if isinstance(node, ast.stmt)]
        column = None
        for statement in sorted(statements, key=lambda node: node.lineno):
            call = getattr(statement, "value", None)
            is_call = isinstance(call, ast.Call) and ast.unparse(call.func) in self._parts
            if column is not None and not (is_call and statement.col_offset <= column):
                _refuse(statement, f"the calls of parts must be the last lines of {caller.name}")
            if is_call and isinstance(call, ast.Call):
                column = statement.col_offset
                yield statement, call

    def _take(self, statement: ast.stmt, call: ast.Call) -> ast.FunctionDef:
        name, part = ast.unparse(call.func), self._waiting.pop(0) if self._waiting else None
        if not isinstance(part, ast.FunctionDef) or part.name != name:
            _refuse(statement, f"{name} must be the next thing that is defined")
        parameters = [each.arg for each in part.args.args]
        if list(map(ast.unparse, call.args)) != parameters:
            _refuse(statement, f"{name} must be given its own names: {', '.join(parameters)}")
        return part

    def _drop_return(self, part: ast.FunctionDef, statement: ast.stmt) -> set[str]:
        """Returns the names that it hands back."""
        last, targets = part.body[-1], getattr(statement, "targets", [])
        returns = [node for node in ast.walk(part) if isinstance(node, ast.Return)]
        if returns != ([last] if targets else []):
            _refuse(part, f"{part.name} may return only on its last line, and to an assignment")
        for node in returns:
            taker, at = ast.unparse(targets[0]), node.lineno - 1
            if node.value and ast.unparse(node.value) == taker:
                self._blank(node.lineno, node.end_lineno)
                part.body.pop()
            else:
                self._lines[at] = self._lines[at].replace(b"return", f"{taker} =".encode(), 1)
        return {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}

    def _blank(self, first: int, last: int | None) -> None:
        self._lines[first - 1 : last] = [b"\n"] * len(self._lines[first - 1 : last])


def _is_part(function: ast.FunctionDef) -> bool:
    return "part" in map(ast.unparse, function.decorator_list)


def _refuse(node: ast.stmt, rule: str) -> NoReturn:
    raise SyntaxError(rule, ("", node.lineno, 0, ""))
