"""No damaged input crashes a parser. `make fuzz` searches further."""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from support.exports import damaged
from support.parsers import parsers

with TemporaryDirectory() as scratch:
    PARSERS = parsers(Path(scratch))


@pytest.mark.sampled(every=7)
@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_is_read_soundly_or_refused(name, tmp_path):
    parse, good_inputs = PARSERS[name]
    chance = random.Random(3)
    for content in good_inputs:
        parse(content, tmp_path)
        for _ in range(60):
            parse(damaged(content, chance), tmp_path)
