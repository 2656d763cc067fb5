"""The built-in car: telemetry for a rig with no game installed."""

from seatloop_sim.car.manoeuvres import MANOEUVRES, drive_circuit
from seatloop_sim.car.nitro import NitroDisplay
from seatloop_sim.car.race import Phase, Race
from seatloop_sim.car.vehicle import Controls

__all__ = ["MANOEUVRES", "Controls", "NitroDisplay", "Phase", "Race", "drive_circuit"]
