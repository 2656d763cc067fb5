"""Changes the stages in one place at a time, to see the tests notice: mutate.py [STAGE...].

A mutant has a condition negated, a sign flipped or a store removed. Each that survives must be in
survivors.toml, with the reason.
"""

import ast
import multiprocessing
import os
import sys
import tempfile
import tomllib
from collections import Counter
from functools import partial
from pathlib import Path

import hypothesis.strategies  # noqa: F401 - loaded once here, and not by every mutant
import pytest

import seatloop.judge.firmware.crash_log
import seatloop.reference.board  # noqa: F401
import seatloop_fw
from support.mutants import copy_of_firmware

ROOT = Path(seatloop_fw.__file__).parent
STAGES = {path.stem: path for path in ROOT.glob("stages/[a-z]*.py")}
STAGES["motors"] = ROOT / "kinds" / "motor" / "loop.py"
STAGES["inline"] = ROOT / "inline.py"
RULES = Path(__file__).parents[1] / "rules"
LIKELIEST_TESTS = {
    "crash": "crashes",
    "from_imu": "estimator",
    "from_telemetry": "estimator",
    "kalman": "car_tilt",
    "legs": "kinematics",
    "limiter": "limits",
    "motion": "estimator",
    "rest": "tilt",
    "sensor": "tilt",
    "shaping": "cueing",
    "washout": "cueing",
}
FLIPPED = {ast.Add: ast.Sub, ast.Sub: ast.Add}


def places(node, function=""):
    """Where a mutation can go. Not in an index, nor in a constant that only rounds a shift."""
    for name, field in ast.iter_fields(node):
        for child in field if isinstance(field, list) else [field]:
            if not isinstance(child, ast.AST) or name == "slice":
                continue
            if function and (name == "test" or is_store(child)):
                yield function, child, "negated" if name == "test" else "removed"
            if function and type(getattr(child, "op", None)) in FLIPPED and not rounds(child, node):
                yield function, child, "flipped"
            yield from places(child, child.name if isinstance(child, ast.FunctionDef) else function)


def is_store(node):
    return isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript)


def rounds(node, parent):
    divides = isinstance(getattr(parent, "op", None), (ast.RShift, ast.FloorDiv))
    if not divides or not isinstance(node, ast.BinOp):
        return False
    return isinstance(node.right, ast.Constant) or ast.unparse(node.right).endswith(" >> 1")


def mutants(stage):
    """Each one's name and source."""
    source, seen = STAGES[stage].read_text(), Counter()
    lines = source.splitlines(keepends=True)
    for function, node, how in places(ast.parse(source)):
        old = ast.unparse(node)
        new = {"negated": f"(not ({old}))", "removed": "pass"}.get(how)
        if not new:
            changed = ast.parse(old).body[0]
            operation = changed.value if isinstance(changed, ast.Expr) else changed
            operation.op = FLIPPED[type(operation.op)]()
            new = ast.unparse(changed) if operation is changed else f"({ast.unparse(changed)})"
        before = "".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
        after = lines[node.end_lineno - 1][node.end_col_offset :] + "".join(
            lines[node.end_lineno :]
        )
        name = f"{stage}.{function}, {how}: {old}"
        seen[name] += 1
        yield name + (f" ({seen[name]})" if seen[name] > 1 else ""), stage, before + new + after


class LikeliestFirst:
    """A pytest plugin. What caught one mutant of a stage will probably catch its neighbours."""

    def __init__(self, stage, catches):
        self.stage, self.catches = stage, catches

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if "[reference" not in item.name]
        latest = {test: n for n, (stage, test) in enumerate(self.catches[:]) if stage == self.stage}
        files = {f"test_{LIKELIEST_TESTS.get(self.stage, self.stage)}": 0, "test_agreement": 1}
        items.sort(key=lambda item: (-latest.get(item.nodeid, -1), files.get(item.path.stem, 2)))

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.catches.append((self.stage, report.nodeid))


def survives(catches, mutant):
    name, stage, source = mutant
    options = [RULES, "-x", "-m", "not long", "--timeout=120", "--tb=no"]
    options += ["-p", "no:cacheprovider"]
    with tempfile.TemporaryDirectory() as folder, open(os.devnull, "w") as sys.stdout:  # noqa: PTH123
        copy = copy_of_firmware(folder)
        (copy / STAGES[stage].relative_to(ROOT)).write_text(source)
        seatloop_fw.__path__[:] = [str(copy)]
        return name, pytest.main([*map(str, options)], [LikeliestFirst(stage, catches)]) == 0


if __name__ == "__main__":
    stages = sys.argv[1:] or sorted(STAGES)
    reasons = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text())
    explained = {name for group in reasons.values() for name in group["mutants"]}
    untouched = ("no mutation", stages[0], STAGES[stages[0]].read_text())
    counts = Counter()
    forking = multiprocessing.get_context("fork")
    with forking.Manager() as shared, forking.Pool(maxtasksperchild=1) as pool:
        trial = partial(survives, shared.list())
        assert pool.apply(trial, [untouched])[1], "the tests fail even with no mutation"
        for name, survived in pool.imap(trial, [m for stage in stages for m in mutants(stage)]):
            counts["survived" if survived else "caught"] += 1
            if survived != (name in explained):
                counts["wrong"] += 1
                print("unexplained:" if survived else "listed, but caught:", name, flush=True)
    print(f"{counts['caught']} mutants caught, {counts['survived']} survived")
    sys.exit(bool(counts["wrong"]))
