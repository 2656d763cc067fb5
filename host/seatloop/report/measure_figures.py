"""Formats a figure of `seatloop measure`, by default in ASCII for any console."""

from math import floor, log10

from seatloop.measure.figures import Figure

_BOUNDS = {"lower_bound": "at least", "upper_bound": "at most"}


def figure_text(figure: Figure, plus_minus: str = "+/-") -> str:
    """Such as "12.1 +/- 0.6 ms", with no more digits than the uncertainty justifies."""
    value, doubt, unit = figure.value, figure.uncertainty, figure.unit
    if value is None:
        return "lost in noise"
    if bound := _BOUNDS.get(figure.status):
        return f"{bound} {float(f'{value:.3g}'):g} {unit}"
    decimals = min(3, max(0, -floor(log10(doubt / 2)))) if doubt else 3
    return f"{value:.{decimals}f} {plus_minus} {doubt:.{decimals}f} {unit}"
