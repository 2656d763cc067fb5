"""What the `seatloop_bench` fixture gives a test. docs/testing.md shows its use."""

from seatloop.samples import TelemetrySample
from seatloop.testing.bench import Bench
from seatloop.testing.snapshot import Felt, Snapshot

__all__ = ["Bench", "Felt", "Snapshot", "TelemetrySample"]
