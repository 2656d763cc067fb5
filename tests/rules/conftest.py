"""Every test here runs twice: on the firmware's stages, and on the reference."""

import pytest

from support.twins import FirmwareTwin, ReferenceTwin, profile_with


@pytest.fixture(params=[FirmwareTwin, ReferenceTwin], ids=["firmware", "reference"])
def make(request):
    def make(*overrides, rig="seat-mover", board="pico", **options):
        return request.param(profile_with(*overrides, rig=rig, board=board), **options)

    return make
