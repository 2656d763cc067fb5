"""A rig's belts and slides, in the form that the firmware reads."""

from math import exp, radians, tan

from seatloop.board.words import Words, lay_out, q
from seatloop.profile import Profile
from seatloop.profile.extras import Belt, Extra, SurgeSlide, TractionLoss
from seatloop_fw import settings

_ARRIVING_S = 0.2  # a servo's wait for its frame, and its lag


def extra_settings(profile: Profile) -> list[int]:
    def weight_q24(time_constant_s: float) -> int:
        return q(1 - exp(-1 / profile.board.rate_hz / time_constant_s), 24)

    fitted, words = profile.extras.fitted(), []
    for name, extra in fitted.items():
        words += lay_out(
            settings.Extra,
            {
                "gain_q16": [q(gain, 16) for gain in _gains(name, extra)],
                "smoothing_q24": weight_q24(extra.smoothing_s),
                "return_q24": weight_q24(extra.return_s) if isinstance(extra, SurgeSlide) else 0,
            },
        )
    first = profile.leg_count if fitted else 0
    values: Words = {"count": len(fitted), "first": first, "extras": words}
    return lay_out(settings.ExtrasSettings, {**values, "slacken_ticks": _slacken_ticks(profile)})


def _slacken_ticks(profile: Profile) -> int:
    if not profile.extras.belts:
        return 0
    belts = profile.banks[-1].limits
    return profile.ticks(max(2 * belt.travel / belt.speed for belt in belts) + _ARRIVING_S)


def _gains(name: str, extra: Extra) -> tuple[float, float, float]:
    """The gains per g forward, per g to the left, and per tangent of the slip angle."""
    if isinstance(extra, Belt):
        side = -1 if name == "left_belt" else 1
        return -1 / extra.full_g, side * extra.cornering_share / extra.full_g, 0
    if isinstance(extra, TractionLoss):
        return 0, 0, 1 / tan(radians(extra.full_deg))
    assert isinstance(extra, SurgeSlide)
    return 1 / extra.full_g, 0, 0
