"""Lists the skipped tests by reason, and fails on a reason that isn't allowed: skips.py FOLDER.

The folder has a JUnit file from each run of pytest.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

ALLOWED = {
    "The test is for another operating system": r"^other system: ",
    "The Pico's image is not in the cache, and can't be downloaded": r"RPI_PICO.*can't be fetched",
    "The real recordings, which are other people's, are not here": r"SEATLOOP_RECORDINGS names",
}


def reasons_in(folder):
    for path in sorted(Path(folder).glob("*.xml")):
        for skip in ElementTree.parse(path).iter("skipped"):
            # A module that is skipped whole has its reason in the text.
            is_module = skip.get("message") == "collection skipped"
            yield skip.text.partition("Skipped: ")[2] if is_module else skip.get("message")


def main(folder):
    if not any(Path(folder).glob("*.xml")):
        print(f"No test results are in {folder}. Run the tests first.")
        return 1
    counts = Counter(
        next((name for name, pattern in ALLOWED.items() if re.search(pattern, reason)), reason)
        for reason in reasons_in(folder)
    )
    print(f"{counts.total()} tests were skipped.")
    for reason, count in counts.most_common():
        print(f"{count:6}  {'' if reason in ALLOWED else 'NOT ALLOWED: '}{reason}")
    return int(bool(counts.keys() - ALLOWED.keys()))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
