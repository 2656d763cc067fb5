"""How every result says that faults were injected."""

from collections.abc import Sequence


def injection_note(faults: Sequence[str]) -> str:
    """Nothing if there were none."""
    return f"Injected with --fault: {', '.join(faults)}." if faults else ""
