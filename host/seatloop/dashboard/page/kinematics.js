// Where the actuators put the platform. x is forward, y left and z up, in millimetres.

export const plus = (a, b, times = 1) => a.map((part, axis) => part + times * b[axis]);
export const inner = (a, b) => a.reduce((sum, part, axis) => sum + part * b[axis], 0);
export const distance = (a, b) => Math.hypot(...plus(a, b, -1));

/** A point of the platform, at a pose of surge, sway, heave, roll, pitch and yaw. */
export function carried([surge, sway, heave, roll, pitch, yaw], [x, y, z]) {
  const turn = (a, b, angle) => [
    a * Math.cos(angle) - b * Math.sin(angle),
    a * Math.sin(angle) + b * Math.cos(angle),
  ];
  [y, z] = turn(y, z, roll);
  [z, x] = turn(z, x, pitch);
  [x, y] = turn(x, y, yaw);
  return [x + surge, y + sway, z + heave];
}

/** Working from the actuators shows what the limits let through, whatever drives the rig. */
export class Linkage {
  constructor(rig) {
    this.rig = rig;
    this.neutral = rig.legs.map((leg) => this.#neutralOf(leg));
  }

  /** The lower end of a leg's rod: a crank's tip, or the base. */
  foot(index, position) {
    const { legKind, legs, crank, travel } = this.rig;
    const { base, heading } = legs[index];
    if (legKind !== "crank") return base;
    const angle = this.neutral[index] + (position * travel * Math.PI) / 180;
    const level = Math.cos(angle);
    return plus(base, [level * Math.cos(heading), level * Math.sin(heading), Math.sin(angle)], crank);
  }

  /** By Gauss-Newton, over the axes that the rig is free to move in. */
  poseAt(positions) {
    const { freeAxes } = this.rig;
    const pose = [0, 0, 0, 0, 0, 0];
    for (let round = 0; round < 4; round++) {
      const misfits = this.#misfits(pose, positions);
      const slopes = freeAxes.map((axis) => {
        const nudged = this.#misfits(pose.with(axis, pose[axis] + 1e-6), positions);
        return nudged.map((misfit, leg) => (misfit - misfits[leg]) / 1e-6);
      });
      const rows = slopes.map((a) => [...slopes.map((b) => inner(a, b)), inner(a, misfits)]);
      solve(rows).forEach((step, index) => (pose[freeAxes[index]] -= step));
    }
    return pose;
  }

  #neutralOf({ joint, base, heading }) {
    const { legKind, crank, rod } = this.rig;
    const length = distance(joint, base);
    if (legKind !== "crank") return length;
    const [x, y, z] = plus(joint, base, -1);
    const along = x * Math.cos(heading) + y * Math.sin(heading);
    const reach = (length ** 2 + crank ** 2 - rod ** 2) / (2 * crank);
    return Math.asin(reach / Math.hypot(along, z)) - Math.atan2(along, z);
  }

  #misfits(pose, positions) {
    const { legKind, legs, rod, travel } = this.rig;
    return legs.map(({ joint, base }, index) => {
      const top = carried(pose, joint);
      if (legKind === "crank") return distance(top, this.foot(index, positions[index])) - rod;
      const length = legKind === "post" ? top[2] - base[2] : distance(top, base);
      return length - this.neutral[index] - positions[index] * travel;
    });
  }
}

/** Gauss-Jordan. Normal equations are positive definite, so they need no pivoting. */
function solve(rows) {
  rows.forEach((_, pivot) => {
    const lead = rows[pivot].map((value) => value / rows[pivot][pivot]);
    rows = rows.map((row, index) => (index === pivot ? lead : plus(row, lead, -row[pivot])));
  });
  return rows.map((row) => row.at(-1));
}
