// Follows the drive's events, and keeps every panel up to date.

import { drawCircle, drawTilt, WINDOW_S } from "./charts.js";
import { takeControls } from "./controls.js";
import { Linkage } from "./kinematics.js";
import { byId, command, element, signed, write } from "./page.js";
import { RigView } from "./rig.js";
import { showSliders } from "./sliders.js";
import { drawRace } from "./track.js";

const SILENCE_MS = 3000;
const AXES = ["roll", "pitch"];
const DEGREES = 180 / Math.PI;

let layout, linkage, rigView, snapshot, silence, endControls;
let points = [];
let isDrawDue = false;

for (const name of ["arm", "park", "stop"]) {
  byId(name).onclick = () => {
    command(name);
    byId(name).blur(); // so that a stray Enter can't arm
  };
}
byId("stop").onpointerdown = () => command("stop"); // a click that slides off it still counts
// Space must stop whatever has the focus, and must never press the button that has it.
for (const kind of ["keydown", "keyup"]) {
  addEventListener(kind, (event) => {
    if (event.code !== "Space" && event.key !== "Escape") return;
    event.preventDefault();
    if (kind === "keydown" && !event.repeat) command("stop");
  });
}
addEventListener("resize", drawSoon);

const events = new EventSource("events");
const on = (name, take) => events.addEventListener(name, ({ data }) => take(JSON.parse(data)));
on("layout", layOut);
on("sliders", showSliders);
on("snapshot", takeSnapshot);
on("end", () => {
  events.close();
  endControls?.();
  const { why, remedy } = snapshot?.status ?? {};
  showSilence("ended", remedy ? why : "the drive is over", remedy || "The terminal names its report.");
});
events.onerror = goOffline;

function goOffline() {
  showSilence(
    "offline",
    "seatloop doesn't answer, so Stop may not reach the rig",
    "Use the rig's own stop, or Ctrl-C in the terminal. If other dashboards are open, close them and reload.",
  );
}

function showSilence(state, why, advice) {
  clearTimeout(silence);
  showState(state, why, advice);
  byId("arm").disabled = byId("park").disabled = true;
}

function showState(state, why, advice) {
  document.body.dataset.state = state;
  write("state", state);
  write("why", why);
  write("advice", advice);
  byId("advice").hidden = !advice;
}

function layOut(described) {
  layout = described;
  points = [];
  linkage = new Linkage(layout.rig);
  rigView = new RigView(linkage);
  rigView.follow(drawSoon);
  byId("race-card").hidden = !layout.track;
  byId("cueing-card").hidden = byId("forces-card").hidden = !layout.hasCueing;
  byId("sliders").replaceChildren();
  byId("actuators").replaceChildren();
  layout.actuators.forEach((textContent, index) => {
    const gauge = element("div");
    gauge.append(element("b", { id: `bar-${index}` }));
    const name = element("span", { textContent });
    byId("actuators").append(name, gauge, element("output", { id: `actuator-${index}` }));
  });
  endControls?.();
  endControls = layout.track ? takeControls(() => snapshot?.race.car.speed ?? 0) : null;
}

function readPoint([time, long, lateral, roll, pitch, positions]) {
  const pose = linkage.poseAt(positions);
  const commanded = { roll: pose[3] * DEGREES, pitch: pose[4] * DEGREES };
  return { time, long, lateral, positions, pose, commanded, measured: { roll, pitch } };
}

function takeSnapshot(latest) {
  snapshot = latest;
  clearTimeout(silence);
  silence = setTimeout(goOffline, SILENCE_MS);
  // An IMU is never mounted quite level, so what it was out by at rest is taken off.
  const rest = snapshot.restPoint && readPoint(snapshot.restPoint);
  for (const point of snapshot.points.map(readPoint)) {
    for (const axis of AXES) point.measured[axis] -= rest.measured[axis] - rest.commanded[axis];
    points.push(point);
  }
  points = points.filter((point) => point.time > points.at(-1).time - WINDOW_S);

  const { state, why, remedy, hint, mismatch, motion, source } = snapshot.status;
  showState(state, why, [remedy, hint, mismatch, motion].filter(Boolean).join("\n"));
  byId("advice").classList.toggle("bad", Boolean(mismatch || motion));
  write("what", `${source} \u2192 ${layout.rig.name} \u00b7 ${layout.board}`);
  const isAtRest = ["disarmed", "fault", "waiting"].includes(state);
  byId("arm").disabled = !isAtRest || snapshot.isEnding;
  byId("park").disabled = (isAtRest && state !== "waiting") || state === "parking";
  drawSoon();
}

function drawSoon() {
  if (isDrawDue || !snapshot) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    drawRig();
    drawForces();
    for (const axis of AXES) drawTilt(axis, points, snapshot.isMeasured);
    write("measured", snapshot.isMeasured ? "measured by the IMU" : "no IMU on the rig");
    if (snapshot.race) drawRace(layout.track, snapshot.race);
    showHealth();
    showCrashes();
  });
}

function drawRig() {
  const { pose = [0, 0, 0, 0, 0, 0], positions = layout.rig.legs.map(() => 0) } = points.at(-1) ?? {};
  rigView.draw(pose, positions);
  const heave = layout.rig.freeAxes.includes(2) ? `    heave ${signed(pose[2], 1)} mm` : "";
  write("pose", `roll ${signed(pose[3] * DEGREES, 1)}°    pitch ${signed(pose[4] * DEGREES, 1)}°${heave}`);
  positions.forEach((position, index) => {
    byId(`bar-${index}`).style.transform = `scaleX(${position})`;
    byId(`bar-${index}`).className = Math.abs(position) > 0.98 ? "bad" : "";
    write(`actuator-${index}`, `${signed(100 * position, 0)} %`);
  });
}

function drawForces() {
  const { peaks = [0, 0] } = snapshot;
  const { long = 0, lateral = 0 } = points.at(-1) ?? {};
  drawCircle(points, peaks);
  write("forces", `long ${signed(long, 2)} g    lateral ${signed(lateral, 2)} g`);
  write("braking", `${peaks[0].toFixed(2)} g`);
  write("cornering", `${peaks[1].toFixed(2)} g`);
}

function showHealth() {
  const { ticks = 0, errorPct = 0, limitedTicks = { travel: 0, speed: 0 }, status } = snapshot;
  const drops = Object.entries(status.drops);
  const age = status.age_s;
  write("clock", `${status.time_s.toFixed(1)} s`);
  write("rate", `${status.rate_hz.toFixed(0)} Hz`);
  write("age", age === null ? "-" : age < 1 ? `${(1000 * age).toFixed(0)} ms` : `${age.toFixed(0)} s`);
  write("drops", String(drops.reduce((sum, [, count]) => sum + count, 0)));
  write("drop-kinds", drops.map(([kind, count]) => `${count} ${kind}`).join(", "));
  const agreement = `${ticks.toLocaleString("en")} ticks agree with the reference, to ${errorPct.toFixed(3)} % of travel.`;
  const unchecked = `${status.unchecked_s.toFixed(1)} s went unchecked after lost reports.`;
  const [verdict, tone] = [
    [status.mismatch && "The board differs from the reference.", "bad"],
    [status.motion && "The rig doesn't follow its command.", "bad"],
    [status.is_catching_up && `Not checking now. ${unchecked}`, ""],
    [status.unchecked_s && `${agreement} ${unchecked}`, ""],
    [ticks && agreement, "good"],
  ].find(([text]) => text) ?? ["", ""];
  write("verdict", verdict);
  byId("verdict").className = tone;
  write("limited", `Ticks at a limit: ${limitedTicks.travel} of travel, ${limitedTicks.speed} of speed.`);
}

function showCrashes() {
  const { crashes = [], crashCount = 0 } = snapshot;
  const lines = crashes.toReversed().map(({ start_s, impacts, peak_g, delta_v_mps, clipped }) => {
    const size = `${peak_g.toFixed(1)} g, \u0394v ${clipped ? "at least " : ""}${delta_v_mps.toFixed(1)} m/s`;
    return `At ${start_s.toFixed(1)} s: ${impacts ? size : "under way"}`;
  });
  write("crash-count", crashCount ? String(crashCount) : "none");
  if (byId("crashes").textContent !== lines.join("")) {
    byId("crashes").replaceChildren(...lines.map((textContent) => element("li", { textContent })));
  }
}
