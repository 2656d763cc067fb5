// The rig in three dimensions: convex solids and rods, painted from the back to the front.

import { carried, distance, inner, plus } from "./kinematics.js";
import { blank, byId, colours, dot, fill, stroke } from "./page.js";

const STEEL = [96, 110, 132];
const DARK = [58, 68, 85];
const CLOTH = [74, 84, 102];
const TRIM = [245, 150, 62];
const ARROWS = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };
const ROD = "#cdd6e3";
const LIGHT = [0.36, 0.44, 0.82];

// Side views in x and z, the span in y, and the colour. The seat is 1 high.
const SEAT = [
  [[[-0.26, 0.04], [0.34, 0.07], [0.37, 0.14], [0.3, 0.18], [-0.24, 0.13]], [-0.2, 0.2], CLOTH],
  [[[-0.33, 0.13], [-0.24, 0.13], [-0.35, 0.76], [-0.43, 0.75]], [-0.2, 0.2], CLOTH],
  [[[-0.43, 0.76], [-0.35, 0.77], [-0.35, 0.97], [-0.39, 1], [-0.46, 0.98]], [-0.12, 0.12], TRIM],
  ...[[0.2, 0.26], [-0.26, -0.2]].flatMap((span) => [
    [[[-0.3, 0.04], [0.33, 0.07], [0.35, 0.2], [0.22, 0.26], [-0.3, 0.2]], span, TRIM],
    [[[-0.34, 0.2], [-0.15, 0.22], [-0.17, 0.42], [-0.29, 0.72], [-0.43, 0.73]], span, TRIM],
  ]),
];

const mean = (points) => points.reduce((sum, each) => plus(sum, each, 1 / points.length), [0, 0, 0]);
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const ring = (count, place) => Array.from({ length: count }, (_, n) => place((2 * Math.PI * n) / count));

/** The solid between an outline and a shifted copy of it. */
function prism(outline, shift, colour) {
  return { ends: [outline, outline.map((point) => plus(point, shift))], colour };
}

function post([x, y, z], radius, height, colour) {
  const outline = ring(14, (turn) => [x + radius * Math.cos(turn), y + radius * Math.sin(turn), z]);
  return prism(outline, [0, 0, height], colour);
}

function around(points) {
  const [x, y] = mean(points);
  const bearing = (point) => Math.atan2(point[1] - y, point[0] - x);
  return points.toSorted((a, b) => bearing(a) - bearing(b));
}

export class RigView {
  constructor(linkage) {
    this.linkage = linkage;
    const { legs, geometry, crank } = linkage.rig;
    const joints = legs.map((leg) => leg.joint);
    const middle = mean(joints);
    this.isSeatMover = geometry === "seat-mover";
    const spread = Math.max(...joints.map((joint) => distance(joint, middle)));
    // A profile says nothing of the seat, so it is sized to suit the legs.
    this.size = this.isSeatMover ? 1.3 * Math.hypot(middle[0], middle[2]) : 1.45 * spread;
    this.seatAt = this.isSeatMover ? [0, 0, 0] : middle;
    const lowest = Math.min(this.seatAt[2], ...legs.map((leg) => leg.base[2]));
    this.floor = lowest - Math.max(crank, 0.08 * this.size) - 0.06 * this.size;
    const top = this.seatAt[2] + this.size;
    this.centre = [this.seatAt[0] - 0.05 * this.size, this.seatAt[1], 0.44 * top + 0.56 * this.floor];
    const reach = Math.max(...legs.map(({ base }) => distance(base.with(2, 0), this.centre.with(2, 0))));
    this.radius = Math.max(0.6 * this.size, 1.15 * reach);
    this.height = top - this.floor;
    this.azimuth = this.isSeatMover ? 2.1 : 0.85;
    this.elevation = 0.3;
  }

  /** Lets a drag or the arrow keys turn the view. */
  follow(redraw) {
    const turn = (across, down) => {
      this.azimuth -= across / 120;
      this.elevation = Math.min(1.3, Math.max(0.05, this.elevation + down / 160));
      redraw();
    };
    byId("rig").onpointermove = ({ buttons, movementX, movementY }) => buttons && turn(movementX, movementY);
    byId("rig").onkeydown = (event) => {
      if (!(event.code in ARROWS)) return;
      event.preventDefault();
      turn(...ARROWS[event.code]);
    };
  }

  /** `strained` says of each leg whether it is being sent to an end of its travel. */
  draw(pose, positions, strained) {
    const { pen, width, height } = blank("rig");
    const camera = this.#camera(width, height);
    this.#drawFloor(pen, camera);
    const depth = (part) => distance(part.anchor ?? mean(part.line ?? part.ends.flat()), camera.eye);
    const [legs, [mount, ...seat]] = [this.#legs(pose, positions, strained), this.#platform(pose)];
    // Seen from above, a deck hides its legs. A seat mover's rods are beside its seat.
    for (const layer of this.isSeatMover ? [[...legs, mount, ...seat]] : [legs, [mount], seat]) {
      const parts = layer.map((part) => [depth(part), part]).sort(([a], [b]) => b - a);
      for (const [, part] of parts) (part.line ? drawRod : drawSolid)(pen, camera, part);
    }
  }

  #camera(width, height) {
    const { azimuth, elevation, centre, radius } = this;
    const level = Math.cos(elevation);
    const toEye = [level * Math.cos(azimuth), level * Math.sin(azimuth), Math.sin(elevation)];
    const right = [-Math.sin(azimuth), Math.cos(azimuth), 0];
    const up = cross(toEye, right);
    const range = 7 * radius;
    const eye = plus(centre, toEye, range);
    const tall = this.height * level + 1.3 * radius * Math.sin(elevation);
    const scale = 0.88 * Math.min(width / (2.2 * radius), height / tall);
    function project(point) {
      const from = plus(point, eye, -1);
      const near = (scale * range) / -inner(from, toEye);
      return [width / 2 + near * inner(from, right), height / 2 - near * inner(from, up)];
    }
    return { eye, project, scale };
  }

  #drawFloor(pen, { project }) {
    const { centre, floor, radius } = this;
    const at = (size, turn) =>
      project([centre[0] + size * radius * Math.cos(turn), centre[1] + size * radius * Math.sin(turn), floor]);
    for (const size of [1, 1.4, 1.8, 2.2]) {
      const circle = ring(64, (turn) => at(size, turn));
      if (size === 1) fill(pen, circle, "#0b0f15b0");
      stroke(pen, [...circle, circle[0]], colours.border, 1);
    }
    ring(12, (turn) => stroke(pen, [at(1, turn), at(2.2, turn)], colours.grid, 1));
    fill(pen, [at(1.08, 0.12), at(1.32, 0), at(1.08, -0.12)], colours.blue); // points forward
  }

  #legs(pose, positions, strained) {
    const { size, floor, linkage } = this;
    const rod = (line, thickness, colour) => ({ line, width: thickness * size, colour });
    const parts = linkage.rig.legs.flatMap(({ joint, base, heading }, index) => {
      const [top, foot] = [carried(pose, joint), linkage.foot(index, positions[index])];
      const tone = strained[index] ? colours.bad : colours.blue;
      if (linkage.rig.legKind === "crank") {
        const outward = [-Math.sin(heading), Math.cos(heading), 0];
        const inward = inner(outward, plus(this.centre, base, -1)) > 0 ? 1 : -1;
        const housing = plus(base, outward, 0.075 * inward * size).with(2, floor);
        return [
          post(housing, 0.06 * size, base[2] - floor + 0.04 * size, DARK),
          rod([base, foot], 0.04, tone),
          rod([foot, top], 0.018, ROD),
        ];
      }
      const stand = base.with(2, floor);
      const sleeve = plus(base, plus(top, base, -1), (0.5 * distance(joint, base)) / distance(top, base));
      return [
        post(stand, 0.06 * size, base[2] - floor, DARK),
        rod([base, sleeve], 0.06, tone),
        rod([sleeve, top], 0.028, ROD),
      ];
    });
    if (this.isSeatMover) parts.push(post([0, 0, floor], 0.07 * size, -floor, STEEL));
    return parts;
  }

  #platform(pose) {
    const { size, seatAt } = this;
    const joints = this.linkage.rig.legs.map((leg) => leg.joint);
    const solids = SEAT.map(([side, [from, to], colour]) => {
      const outline = side.map(([x, z]) => plus(seatAt, [x, from, z], size));
      return prism(outline, [0, (to - from) * size, 0], colour);
    });
    if (!this.isSeatMover) solids.unshift(prism(around(joints), [0, 0, 0.04 * size], STEEL));
    const move = (points) => points.map((point) => carried(pose, point));
    const parts = solids.map(({ ends, colour }) => {
      // The seat is three slices side by side, so which slice a part is in decides its depth.
      const [x, y, z] = plus(mean(ends.flat()), seatAt, -1);
      return { ends: ends.map(move), colour, anchor: plus(seatAt, [x / 8, y, z / 8 + size / 4]) };
    });
    if (this.isSeatMover) {
      for (const joint of joints) {
        const mount = [-0.41 * size, Math.sign(joint[1]) * 0.23 * size, 0.62 * size];
        parts.push({ line: move([mount, joint]), width: 0.03 * size, colour: ROD });
      }
    }
    return parts;
  }
}

function drawRod(pen, { project, scale }, { line, width, colour }) {
  const ends = line.map(project);
  stroke(pen, ends, colour, width * scale);
  for (const end of ends) dot(pen, end, 0.22 * width * scale, colours.well);
}

function drawSolid(pen, { project, eye }, { ends: [near, far], colour }) {
  const centre = mean([...near, ...far]);
  const sides = near.map((_, n) => [near.at(n - 1), near[n], far[n], far.at(n - 1)]);
  for (const face of [near, far, ...sides]) {
    const normal = cross(plus(face[1], face[0], -1), plus(face[2], face[0], -1));
    const outward = Math.sign(inner(normal, plus(face[0], centre, -1))) / Math.hypot(...normal);
    if (!(outward * inner(normal, plus(eye, face[0], -1)) > 0)) continue;
    const shade = `rgb(${colour.map((part) => part * (0.68 + 0.36 * outward * inner(normal, LIGHT)))})`;
    const corners = face.map(project);
    fill(pen, corners, shade);
    stroke(pen, [...corners, corners[0]], shade, 1); // closes the seams between faces
  }
}
