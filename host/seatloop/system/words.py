"""Lists, numbers and settings, as messages and pages give them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any


def flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Each setting by the name that `--set` takes, with its value as text."""
    settings: dict[str, str] = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            settings |= flattened(value, f"{prefix}{key}.")
        elif value is not None:
            settings[prefix + key] = value if isinstance(value, str) else json.dumps(value)
    return settings


def listed(words: Sequence[str], conjunction: str = "and") -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if words[1:] else "".join(words)


def rounded(value: float) -> str:
    """Three significant figures, or a whole number from 1,000 up. It never has an exponent."""
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{round(value, 4) + 0.0:.3g}"
