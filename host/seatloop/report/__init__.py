"""Reports: HTML files that work offline."""

from seatloop.report.run import write_run_report

__all__ = ["write_run_report"]
