"""Charts, as the plain dictionaries that plotly.js draws. Plotly's own classes are far slower."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

SERIES = ("blue", "orange", "teal", "purple", "pink", "olive", "brown", "slate")
"""Colours for things of equal rank. page.css also has ink, muted, good, bad and warn."""

Style = Literal["line", "wide", "dashed", "area", "band", "points", "cloud", "bars"]

_LOOKS: dict[Style, dict[str, Any]] = {
    "line": {"mode": "lines", "line": {"width": 1.5}},
    "wide": {"mode": "lines", "line": {"width": 5}, "opacity": 0.4},
    "dashed": {"mode": "lines", "line": {"width": 1.5, "dash": "4px,3px"}},
    "area": {"mode": "lines", "line": {"width": 1}, "fill": "tozeroy"},
    "band": {"mode": "none", "fill": "toself", "hoverinfo": "skip"},
    "points": {"mode": "markers", "marker": {"size": 7}},
    "cloud": {"mode": "markers", "marker": {"size": 3.5, "opacity": 0.4}},
    "bars": {
        "mode": "lines+markers",
        "line": {"width": 14},
        "marker": {"symbol": "line-ns-open", "size": 10, "line": {"width": 2}},
        "hoverinfo": "x+name",
    },
}


@dataclass(frozen=True)
class Line:
    """A NaN leaves a gap. The points of a "band" trace a closed outline, which is filled."""

    name: str
    x: ArrayLike
    y: ArrayLike
    colour: str = "blue"
    style: Style = "line"
    error: ArrayLike | None = None
    """Each point's error bar, to either side."""


@dataclass(frozen=True)
class Rule:
    """A dashed line right across a chart. Its name, if it has one, goes in the legend."""

    axis: Literal["x", "y"]
    value: float
    name: str = ""
    colour: str = "muted"


def either_side(axis: Literal["x", "y"], size: float, name: str, colour: str) -> list[Rule]:
    return [Rule(axis, size, name, colour), Rule(axis, -size, "", colour)]


@dataclass(frozen=True)
class Chart:
    title: str
    """It should give the unit of y, since that axis has no title unless `y_title` is set."""
    lines: Sequence[Line]
    x_title: str = ""
    y_title: str = ""
    rules: Sequence[Rule] = ()
    shaded: Sequence[tuple[float, float]] = ()
    """Ranges of x to shade."""
    shade_name: str = ""
    height: int = 220
    timeline: tuple[float, float] | None = None
    """A range of seconds. The charts that have one zoom together."""
    y_range: tuple[float, float] | None = None
    y_labels: Mapping[float, str] | None = None
    log_x: bool = False
    square: bool = False
    """Both axes have one scale."""

    @property
    def legend(self) -> list[tuple[str, str, str]]:
        """Each entry's name, colour and style."""
        entries = [(line.name, line.colour, str(line.style)) for line in self.lines]
        entries += [(rule.name, rule.colour, "dashed") for rule in self.rules]
        entries += [(self.shade_name, "muted", "band")] * bool(self.shaded)
        return [entry for entry in dict.fromkeys(entries) if entry[0]]

    def figure(self) -> dict[str, Any]:
        """Colours are left as names, for the page to fill in from its theme."""
        x_axis, y_axis = _axis(self.x_title), _axis(self.y_title)
        y_axis["fixedrange"] = not self.square
        if self.timeline:
            x_axis |= {"range": list(self.timeline), "ticksuffix": " s", "zeroline": False}
        if self.log_x:
            x_axis |= {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
        if self.y_range:
            y_axis["range"] = list(self.y_range)
        if self.y_labels:
            labels = [_plain(label) for label in self.y_labels.values()]
            y_axis |= {"tickvals": list(self.y_labels), "ticktext": labels, "zeroline": False}
        if self.square:
            y_axis["scaleanchor"] = "x"
        shapes = [_shade(start, end) for start, end in self.shaded]
        layout = {
            "xaxis": x_axis,
            "yaxis": y_axis,
            "shapes": shapes + [_rule(rule) for rule in self.rules],
            "margin": {
                "l": 70 if self.y_title or self.y_labels else 52,
                "r": 12,
                "t": 6,
                "b": 44 if self.x_title else 24,
            },
            "hovermode": "closest" if self.square or self.y_labels else "x unified",
        }
        data = [_trace(line) for line in self.lines]
        return {"data": data, "layout": layout, "timeline": self.timeline}


def _plain(text: str) -> str:
    """Plotly reads tags, links among them, in any text that it is given."""
    return escape(text, quote=False)


def _packed(values: ArrayLike, kind: str) -> dict[str, str]:
    content = np.asarray(values, dtype=f"<{kind}").tobytes()
    return {"dtype": kind, "bdata": b64encode(content).decode("ascii")}


def _trace(line: Line) -> dict[str, Any]:
    look, colour = _LOOKS[line.style], {"color": f"--{line.colour}"}
    trace = look | {
        "name": _plain(line.name),
        "x": _packed(line.x, "f8"),
        "y": _packed(line.y, "f4"),
        "line": look.get("line", {}) | colour,
        "marker": look.get("marker", {}) | colour,
        "fillcolor": f"--{line.colour}/30",
    }
    if line.error is not None:
        trace["error_y"] = {"array": _packed(line.error, "f4"), "thickness": 1, "width": 2} | colour
    return trace


def _axis(title: str) -> dict[str, Any]:
    return {
        "title": {"text": _plain(title), "font": {"size": 12}},
        "gridcolor": "--grid",
        "zerolinecolor": "--border",
        "hoverformat": ".4~f",
        "exponentformat": "none",
    }


def _rule(rule: Rule) -> dict[str, Any]:
    along = "y" if rule.axis == "x" else "x"
    return {
        "type": "line",
        f"{rule.axis}0": float(rule.value),
        f"{rule.axis}1": float(rule.value),
        f"{along}ref": "paper",
        f"{along}0": 0,
        f"{along}1": 1,
        "line": {"color": f"--{rule.colour}", "width": 1, "dash": "4px,3px"},
    }


def _shade(start: float, end: float) -> dict[str, Any]:
    box = {"type": "rect", "x0": start, "x1": end, "yref": "paper", "y0": 0, "y1": 1}
    return box | {"fillcolor": "--muted/22", "line": {"width": 0}, "layer": "below"}
