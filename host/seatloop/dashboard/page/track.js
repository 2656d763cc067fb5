// The built-in car from above, with a map and its meters.

import { blank, byId, colours, dot, fill, stroke, trace, write } from "./page.js";

const VIEW_M = 48;
const MAP_PIXELS = 110;
const BODY = [[2.2, 0.6], [1.6, 0.95], [-2.1, 0.95], [-2.1, -0.95], [1.6, -0.95], [2.2, -0.6]];
const GLASS = [[0.9, 0.7], [-1.1, 0.62], [-1.1, -0.62], [0.9, -0.7]];

export function drawRace(track, race, state) {
  const { pen, width, height } = blank("track");
  const { car, rival, nitro } = race;
  pen.save();
  // The car always points up the page, so that left is left.
  pen.translate(width / 2, 0.76 * height);
  pen.scale(height / VIEW_M, -height / VIEW_M);
  pen.rotate(Math.PI / 2 - car.yaw);
  pen.translate(-car.x, -car.y);
  drawRoad(pen, track);
  drawCar(pen, rival, colours.blue, false);
  drawCar(pen, car, colours.orange, nitro.active);
  pen.restore();
  drawMap(pen, track, race, width);

  write("speed", (car.speed * 3.6).toFixed(0));
  write("standing", `P${race.place}    lap ${race.lap} of ${race.laps}    ${race.time.toFixed(1)} s`);
  write("banner", banner(race, state));
  write("nitro", nitro.active ? "active" : nitro.cooling ? "cooling" : `${(100 * nitro.charge).toFixed(0)} %`);
  byId("charge").value = nitro.charge;
  for (const [id, share] of Object.entries({ heat: nitro.heat, draft: nitro.draft_share })) {
    byId(id).value = share;
    write(`${id}-figure`, `${(100 * share).toFixed(0)} %`);
  }
}

function banner({ isWaiting, isFocused, isPaused, phase, countdown, place }, state) {
  if (state === "ended" || state === "offline") return "";
  if (isWaiting) return state === "homing" || state === "parking" ? "Waiting for the rig" : "Press Arm to race";
  if (!isFocused) return "Click here to drive";
  if (isPaused) return "Paused";
  if (phase === "countdown") return String(Math.ceil(countdown));
  if (phase === "finished") return place === 1 ? "You won" : "Second place";
  return "";
}

function drawRoad(pen, { centre, edges, walls, kerbs }) {
  for (const [[one, other], colour] of [[walls, "#16291f"], [edges, "#2b3340"]]) {
    fill(pen, [...one, ...other.toReversed()], colour);
  }
  for (const wall of walls) stroke(pen, wall, "#66738a", 0.6);
  for (const edge of edges) stroke(pen, edge, "#aab4c3", 0.2);
  pen.lineCap = "butt";
  for (const kerb of kerbs) stroke(pen, kerb, "#e4e8ee", 1.5);
  pen.setLineDash([1.5, 1.5]);
  for (const kerb of kerbs) stroke(pen, kerb, "#d3363d", 1.5);
  pen.setLineDash([0.7, 0.7]);
  stroke(pen, edges.map((edge) => edge[0]), colours.ink, 0.9);
  pen.setLineDash([2.5, 4]);
  stroke(pen, centre, "#556074", 0.2);
  pen.setLineDash([]);
}

function drawCar(pen, { x, y, yaw }, colour, isBoosting) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(yaw);
  if (isBoosting) {
    fill(pen, [[-2.1, 0.85], [-7.5, 0], [-2.1, -0.85]], `${colours.blue}a0`);
    fill(pen, [[-2.1, 0.4], [-4.8, 0], [-2.1, -0.4]], "#fff");
  }
  fill(pen, BODY, colour);
  fill(pen, GLASS, colours.well);
  pen.restore();
}

function drawMap(pen, { centre }, { car, rival }, width) {
  const [xs, ys] = [0, 1].map((axis) => centre.map((point) => point[axis]));
  const [east, north] = [Math.max(...xs), Math.max(...ys)];
  const scale = MAP_PIXELS / Math.max(east - Math.min(...xs), north - Math.min(...ys));
  const at = ([x, y]) => [width - 16 + (x - east) * scale, 16 - (y - north) * scale];
  trace(pen, centre.map(at));
  Object.assign(pen, { fillStyle: "#0d1117c0" }).fill();
  stroke(pen, centre.map(at), colours.muted, 2);
  dot(pen, at([rival.x, rival.y]), 4, colours.blue);
  dot(pen, at([car.x, car.y]), 4.5, colours.orange);
}
