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
            settings[prefix + key] = setting_text(value)
    return settings


def setting_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(tidied(value))


def tidied(value: Any) -> Any:
    """A setting, list or table without the long tails that arithmetic leaves on its numbers.

    A number that is short enough to have been typed stays exactly as it is.
    """
    if isinstance(value, Mapping):
        return {key: tidied(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [tidied(part) for part in value]
    if isinstance(value, float) and float(f"{value:.10g}") != value:
        return float(f"{round(value, 12) + 0.0:.6g}")
    return value


def listed(words: Sequence[str], conjunction: str = "and") -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if words[1:] else "".join(words)


def rounded(value: float) -> str:
    """Three significant figures, or a whole number from 1,000 up. It never has an exponent."""
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{round(value, 4) + 0.0:.3g}"
