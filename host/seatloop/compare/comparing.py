"""Lines up the results of several commands: their figures, and the settings that differ."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from seatloop.compare.fairness import caveats, input_difference
from seatloop.compare.ranking import conclude
from seatloop.compare.results import Result, open_results
from seatloop.run.summary import SUMMARY_VERSION

__all__ = ["Result", "compare_results", "open_results"]


def compare_results(results: Sequence[Result]) -> dict[str, Any]:
    """The comparison's summary.json. Each list in it has one entry for each result."""
    figures = {}
    for key in dict.fromkeys(key for result in results for key in result.figures):
        found = [result.figures.get(key) for result in results]
        figures[key] = {
            "label": next(figure.label for figure in found if figure),
            "values": [figure and figure.value for figure in found],
            "texts": [figure and figure.text for figure in found],
        }
    settings = {}
    for key in dict.fromkeys(key for result in results for key in result.settings):
        # A table that only some kinds of result have, such as the payload, is not a difference.
        table = key.partition(".")[0] + "."
        peers = [r for r in results if any(name.startswith(table) for name in r.settings)]
        if len({peer.settings.get(key) for peer in peers}) > 1:
            settings[key] = [result.settings.get(key) for result in results]
    return {
        "version": SUMMARY_VERSION,
        "kind": "compare",
        **asdict(conclude(results)),
        "results": [{"name": r.name, "folder": str(r.folder), "kind": r.kind} for r in results],
        "figures": figures,
        "settings": settings,
        "warnings": list(_warnings(results)),
    }


def _warnings(results: Sequence[Result]) -> Iterator[str]:
    if input_difference(results):
        yield "The inputs differ, so a difference may come from the lap and not from the rig."
    if len({result.kind for result in results}) > 1:
        yield "These come from different commands, so they have few figures in common."
    yield from caveats(results)
    for result in results:
        yield from (f"{result.name}: {warning}" for warning in result.warnings)
