"""Reports: HTML files that work offline."""

from pathlib import Path


def write_run_report(folder: Path) -> None:
    pass
