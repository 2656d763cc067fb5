"""summary.json, which every command that leaves results writes."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def write_summary(folder: Path, summary: Mapping[str, Any]) -> None:
    (folder / "summary.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="ascii")
