"""The part of the `seatloop size` report about a motor that a datasheet describes."""

from collections.abc import Iterator

from seatloop.profile.datasheet import RADPS_PER_RPM
from seatloop.report.charts import Chart, Line
from seatloop.rig.heat import Heat
from seatloop.size.study import Study
from seatloop.size.summary import MotorAdvice, Supply, Unpowered
from seatloop.system.words import rounded


def advice_rows(advice: MotorAdvice, unit: str) -> Iterator[tuple[str, str]]:
    """`unit` is the unit of the actuator's position."""
    yield "Supply", _supply(advice.supply)
    if advice.supply.voltage_v:
        fuse_a = advice.supply.fuse_a
        yield "Fuse", f"{fuse_a:g} A for each motor." if fuse_a else "Over 100 A for each motor."
    yield "Heat", _heat(advice.heat)
    yield "Power off", _unpowered(advice.unpowered, unit)


def torque_speed_chart(study: Study) -> Chart:
    assert study.demand.train
    radps, line_nm = zip(*study.demand.train.line(), strict=True)
    lines = [Line("motor's limit", [part / RADPS_PER_RPM for part in radps], line_nm, "ink")]
    for name, colour, is_over in (("the lap", "blue", False), ("flat out", "bad", True)):
        if points := [at for usage, *at in study.points.values() if (usage > 1) == is_over]:
            rpm, torques_nm = zip(*points, strict=True)
            lines.append(Line(name, rpm, torques_nm, colour, "cloud"))
    x_title = "Motor speed, rpm (negative while braking)"
    return Chart("Torque at its shaft, N m", lines, x_title, height=340)


def _supply(supply: Supply) -> str:
    if supply.voltage_v and supply.current_a is not None:
        amount = f"{supply.voltage_v:g} V at {rounded(supply.current_a)} A"
        return (
            f"{amount} ({rounded(supply.power_w)} W) for all the motors, including a 25 % margin."
        )
    return f"{rounded(supply.power_w)} W for all the drives. Fuse each as its manual says."


def _heat(heat: Heat | None) -> str:
    if not heat:
        return "Not judged, as the motor has no rated_current_a."
    rise = f", {rounded(heat.race_rise_k)} K," if heat.race_rise_k else ""
    text = (
        f"The motor's temperature rise after half an hour{rise} is {rounded(heat.rated_pct)} % of "
        "its rated rise."
    )
    if heat.too_hot_after_s is not None:
        text += f" It exceeds its rating after {rounded(heat.too_hot_after_s / 60)} minutes."
    return text


def _unpowered(unpowered: Unpowered, unit: str) -> str:
    gears = f"The gearing is {100 * unpowered.efficiency:.0f} % efficient"
    if unpowered.result == "holds":
        return (
            f"The seat holds its position. {gears}, so it self-locks, though vibration can free it."
        )
    if unpowered.result == "may creep":
        return f"The seat may hold or creep down. {gears}, which is on the edge of self-locking."
    pace = f" at up to {rounded(unpowered.fall)} {unit}/s2" if unpowered.fall else " if it leans"
    return f"The seat drops{pace}. {gears}, so the load can back-drive it."
