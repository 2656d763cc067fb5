"""A quick estimate of a cueing's score. The final score comes from the reference."""

from math import radians

import numpy as np
from numba import njit

from seatloop.judge.cue.judge import FELT_HZ
from seatloop.judge.cue.perception import response
from seatloop.judge.cue.score import FORCE_SENSE, RATE_SENSE, score_of, share_of
from seatloop.profile import Profile
from seatloop.profile.cueing import CUES, CueingSettings
from seatloop.reference.cueing import Chain, chains_of
from seatloop.system.envelope import Array
from seatloop.tune.linear_rig import LinearRig

_BLOCK_ROWS = 1024  # whole blocks keep the FFT quick; a last block of zeros stops wrap-around
_MOST_BLOCKS = 24
_POINTS_FOR_EXCESS = 200


class Estimator:
    """It filters by FFT, and leaves out crashes, effects and whatever else isn't linear."""

    def __init__(self, profile: Profile, max_load: float | None, car: Array) -> None:
        """`car` has rows at FELT_HZ. From a long input, evenly spaced blocks are used."""
        blocks = np.pad(car, ((0, -len(car) % _BLOCK_ROWS), (0, 0))).reshape(-1, _BLOCK_ROWS, 6)
        chosen = np.unique(np.linspace(0, len(blocks) - 1, _MOST_BLOCKS).round().astype(int))
        self._car = np.pad(np.concatenate(blocks[chosen]), ((0, _BLOCK_ROWS), (0, 0))).T.copy()
        length = self._car.shape[1]
        self._rig = LinearRig(profile, max_load, length)
        radps = 2 * np.pi * np.fft.rfftfreq(length, 1 / FELT_HZ)
        self._s = 1j * radps
        self._senses = np.repeat([response(FORCE_SENSE, radps), response(RATE_SENSE, radps)], 3, 0)
        self._ideal = share_of(profile.rig) * np.fft.rfft(self._car) * self._senses

    def merit(self, cueing: CueingSettings) -> float:
        """The score, less a penalty for going past the rig's limits."""
        poses = np.zeros_like(self._car)
        for name, chain in chains_of(cueing).items():
            if name.endswith("_tilt"):
                sines = self._filtered(chain, cueing.lead_s).clip(-chain.limit, chain.limit)
                most_rad = radians(cueing.tilt_rate_dps) / FELT_HZ
                poses[CUES.index(name.removesuffix("_tilt"))] += _slewed(sines, most_rad)
            else:
                poses[CUES.index(name)] += self._filtered(chain, 0)
        ideal, felt = self._ideal, self._rig.at_head(np.fft.rfft(poses)) * self._senses
        pairs = (ideal, felt), (ideal, ideal), (felt, felt)
        score = score_of(*(float(np.sum(a.real * b.real + a.imag * b.imag)) for a, b in pairs))
        return score - _POINTS_FOR_EXCESS * self._rig.excess(poses)

    def _filtered(self, chain: Chain, lead_s: float) -> Array:
        wanted, limit, s = chain.gain * self._car[chain.source], chain.limit, self._s
        sizes = np.minimum(np.abs(wanted), 1.5 * limit)
        softened = np.copysign(sizes - np.maximum(0, sizes - limit / 2) ** 2 / (2 * limit), wanted)
        high_radps, *lows_radps = chain.corners_radps
        above, below = (s, s + high_radps) if high_radps else (1, 1)
        for corner_radps in filter(None, lows_radps):
            below = below * (1 + s / corner_radps)
        return np.fft.irfft(np.fft.rfft(softened) * ((1 + lead_s * s) * above / below))


@njit  # type: ignore[untyped-decorator]
def _slewed(wanted: Array, most_step: float) -> Array:
    slewed, value = np.empty_like(wanted), 0.0
    for index in range(len(wanted)):
        value += min(most_step, max(-most_step, wanted[index] - value))
        slewed[index] = value
    return slewed
