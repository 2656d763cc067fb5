// The g-g diagram, and the traces of tilt.

import { blank, colours, dot, label, stroke } from "./page.js";

export const WINDOW_S = 10;
const TRAIL_S = 2;

export function drawCircle(points, [braking, cornering]) {
  const { pen, width, height } = blank("circle");
  const [x, y, radius] = [width / 2, height / 2, Math.max(1, Math.min(width, height) / 2 - 14)];
  const largest = Math.max(1.4, braking, cornering); // a crash sets no peak, and runs off the edge
  const ringG = largest > 2.4 ? Math.ceil(largest / 4) : 0.5;
  const rings = Math.ceil(largest / ringG);
  const scale = radius / (rings * ringG);
  const at = (lateral, long) => [x + lateral * scale, y - long * scale];

  for (let ring = 1; ring <= rings; ring++) {
    pen.beginPath();
    pen.arc(x, y, ring * ringG * scale, 0, 2 * Math.PI);
    Object.assign(pen, { strokeStyle: colours.border, lineWidth: 1 }).stroke();
    label(pen, `${ring * ringG} g`, x + 5, y - ring * ringG * scale + 10);
  }
  stroke(pen, [[x - radius, y], [x + radius, y]], colours.border, 1);
  stroke(pen, [[x, y - radius], [x, y + radius]], colours.border, 1);
  label(pen, "left", x - radius + 5, y - 9);
  label(pen, "right", x + radius - 5, y - 9, "right");
  label(pen, "braking", x + 5, y + radius - 11);

  if (braking) stroke(pen, [-12, 12].map((side) => [x + side, y + braking * scale]), colours.bad, 3);
  for (const across of cornering ? [-cornering * scale, cornering * scale] : []) {
    stroke(pen, [-12, 12].map((side) => [x + across, y + side]), colours.bad, 3);
  }
  const now = points.at(-1);
  if (!now) return;
  for (const point of points) dot(pen, at(point.lateral, point.long), 1.5, `${colours.blue}50`);
  const trail = points.filter((point) => point.time > now.time - TRAIL_S);
  stroke(pen, trail.map((point) => at(point.lateral, point.long)), colours.blue, 2);
  dot(pen, at(now.lateral, now.long), 13, `${colours.orange}40`);
  dot(pen, at(now.lateral, now.long), 6, colours.orange);
}

/** `axis` is "roll" or "pitch": the canvas, and the key in each point's two tilts. */
export function drawTilt(axis, points, isMeasured) {
  const { pen, width, height } = blank(axis);
  const lines = isMeasured ? { commanded: colours.blue, measured: colours.orange } : { commanded: colours.blue };
  const sizes = Object.keys(lines).flatMap((line) => points.map((point) => Math.abs(point[line]?.[axis] ?? 0)));
  const limit = 2 * Math.ceil(Math.max(1, ...sizes) / 2);
  const end = points.at(-1)?.time ?? 0;
  const left = 36;
  const x = (time) => width - 8 - ((end - time) / WINDOW_S) * (width - 8 - left);
  const y = (degrees) => height / 2 - (degrees / limit) * (height / 2 - 11);

  for (let second = Math.ceil(end - WINDOW_S); second <= end; second++) {
    stroke(pen, [[x(second), y(limit)], [x(second), y(-limit)]], colours.grid, 1);
  }
  for (const degrees of [-limit, 0, limit]) {
    stroke(pen, [[left, y(degrees)], [x(end), y(degrees)]], colours.border, 1);
    label(pen, `${degrees}°`, left - 6, y(degrees), "right");
  }
  for (const [line, colour] of Object.entries(lines)) {
    // The line breaks wherever the IMU gave no reading, or the board no command.
    const paths = [[]];
    for (const point of points) {
      if (point[line]) paths.at(-1).push([x(point.time), y(point[line][axis])]);
      else if (paths.at(-1).length) paths.push([]);
    }
    for (const path of paths) stroke(pen, path, colour, line === "commanded" ? 3 : 1.5);
  }
  label(pen, axis === "roll" ? "Roll" : "Pitch", left + 8, y(limit) + 11, "left", colours.ink);
}
