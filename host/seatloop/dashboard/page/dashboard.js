// Follows the drive's events, and keeps every panel up to date.

import { layOutActuators, showActuators } from "./actuators.js";
import { drawCircle, drawTilt, WINDOW_S } from "./charts.js";
import { takeControls } from "./controls.js";
import { Linkage } from "./kinematics.js";
import { byId, command, element, signed, write } from "./page.js";
import { RigView } from "./rig.js";
import { lockSliders, showSliders } from "./sliders.js";
import { drawRace } from "./track.js";
import { showVerdicts } from "./verdicts.js";

const SILENCE_MS = 3000;
const RETRY_MS = 1000;
const AT_AN_END = 0.98;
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
matchMedia("(prefers-color-scheme: light)").onchange = drawSoon;

/** Keeps trying after a drive ends or the connection drops, so that it finds the next drive. */
function connect() {
  const events = new EventSource("events");
  const on = (name, take) => events.addEventListener(name, ({ data }) => take(JSON.parse(data)));
  const tryAgain = (waitMs) => {
    events.close();
    endControls?.();
    setTimeout(connect, waitMs);
  };
  on("layout", layOut);
  on("sliders", showSliders);
  on("snapshot", takeSnapshot);
  on("end", () => {
    tryAgain(2 * RETRY_MS);
    const { why, remedy } = snapshot?.status ?? {};
    const next = "The figures below are final, and the terminal names the report. This page reconnects when you start another drive.";
    showSilence("ended", remedy ? why : "the drive is over", [remedy, next].filter(Boolean).join("\n"));
  });
  events.onerror = () => {
    tryAgain(RETRY_MS);
    if (document.body.dataset.state !== "ended") goOffline();
  };
}
connect();

function goOffline() {
  showSilence(
    "offline",
    "seatloop doesn't answer, so Stop may not reach the rig",
    "Use the rig's own stop, or Ctrl-C in the terminal. If other dashboards are open, close them. This page keeps trying to reconnect.",
  );
}

function showSilence(state, why, advice) {
  clearTimeout(silence);
  showState(state, why, advice);
  if (snapshot) showVerdicts(snapshot, state);
  lockSliders(true);
  drawSoon();
  write("hint", "");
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
  snapshot = undefined;
  write("saved", "");
  document.body.classList.toggle("racing", Boolean(layout.track));
  linkage = new Linkage(layout.rig);
  rigView = new RigView(linkage);
  rigView.follow(drawSoon);
  byId("race-card").hidden = !layout.track;
  byId("cueing-card").hidden = byId("forces-card").hidden = !layout.hasCueing;
  byId("sliders").replaceChildren();
  layOutActuators(layout.actuators);
  endControls?.();
  endControls = layout.track ? takeControls(() => snapshot?.race.car.speed ?? 0) : null;
}

function readPoint([time, long, lateral, roll, pitch, positions, isCommanded]) {
  const pose = linkage.poseAt(positions);
  const reported = { roll: pose[3] * DEGREES, pitch: pose[4] * DEGREES };
  const measured = roll === null ? null : { roll, pitch };
  return { time, long, lateral, reported, commanded: isCommanded ? reported : null, measured };
}

function takeSnapshot(latest) {
  snapshot = latest;
  clearTimeout(silence);
  silence = setTimeout(goOffline, SILENCE_MS);
  // An IMU is never mounted quite level, so what it was out by at rest is taken off.
  const rest = snapshot.restPoint && readPoint(snapshot.restPoint);
  for (const point of (snapshot.points ?? []).map(readPoint)) {
    for (const axis of point.measured ? AXES : []) point.measured[axis] -= rest.measured[axis] - rest.reported[axis];
    points.push(point);
  }
  points = points.filter((point) => point.time > points.at(-1).time - WINDOW_S);

  const { state, why, remedy, hint, mismatch, motion, imu, heat, source } = snapshot.status;
  const advice = [remedy, mismatch, motion, imu, heat].filter(Boolean);
  if (advice.length && snapshot.injected) advice.unshift(snapshot.injected);
  showState(state, why, advice.join("\n"));
  byId("advice").classList.toggle("bad", Boolean(mismatch || motion || imu));
  write("hint", hint);
  showVerdicts(snapshot, state);
  lockSliders(false);
  write("what", `${source} \u2192 ${layout.rig.name} \u00b7 ${layout.board}`);
  const isAtRest = ["disarmed", "stopped", "fault", "waiting"].includes(state);
  byId("arm").disabled = !isAtRest || snapshot.isEnding;
  byId("park").disabled = (isAtRest && state !== "waiting") || state === "parking";
  drawSoon();
}

function drawSoon() {
  if (isDrawDue || !snapshot) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    if (!snapshot) return;
    drawRig();
    drawForces();
    for (const axis of AXES) drawTilt(axis, points, snapshot.isMeasured);
    const measured = snapshot.status.imu ? "no readings from the IMU" : "measured by the IMU";
    write("measured", snapshot.isMeasured ? measured : "no IMU on the rig");
    if (snapshot.race) drawRace(layout.track, snapshot.race, document.body.dataset.state);
    showFit();
    showHealth();
    showCrashes();
  });
}

function drawRig() {
  const { legs, freeAxes } = layout.rig;
  const { pose = [0, 0, 0, 0, 0, 0], positions = layout.actuators.map(() => 0), commands } = snapshot;
  // A belt's end is its slack, and a parked rig may stand on its ends, so neither is a strain.
  const isPlaying = ["running", "holding"].includes(snapshot.status.state);
  const strained = legs.map((_, index) => isPlaying && Math.abs(commands?.[index]) > AT_AN_END);
  rigView.draw(pose, positions, strained);
  const heave = freeAxes.includes(2) ? `    heave ${signed(pose[2], 1)} mm` : "";
  write("pose", `roll ${signed(pose[3] * DEGREES, 1)}°    pitch ${signed(pose[4] * DEGREES, 1)}°${heave}`);
  showActuators(commands, positions, strained);
  write("positions-from", ["position", snapshot.positionsFrom].filter(Boolean).join(", "));
  write("homing", snapshot.homing ?? "");
}

function drawForces() {
  const { peaks = [0, 0] } = snapshot;
  const { long = 0, lateral = 0 } = points.at(-1) ?? {};
  drawCircle(points, peaks);
  write("forces", `long ${signed(long, 2)} g    lateral ${signed(lateral, 2)} g`);
  write("braking", `${peaks[0].toFixed(2)} g`);
  write("cornering", `${peaks[1].toFixed(2)} g`);
}

function showFit() {
  const { fit } = snapshot;
  byId("fit").hidden = !fit;
  if (!fit) return;
  const grip = fit.grip_g === null ? "still learning the car's grip" : `for a car with ${fit.grip_g.toFixed(1)} g of grip`;
  write("fit", `Scaled by ${fit.scale.toFixed(2)}, ${grip}.`);
}

function showHealth() {
  const { limitedTicks = { travel: 0, speed: 0 }, status } = snapshot;
  const drops = Object.entries(status.drops);
  const age = status.age_s;
  write("clock", `${status.time_s.toFixed(1)} s`);
  write("rate", `${status.rate_hz.toFixed(0)} Hz`);
  write("age", age === null ? "-" : age < 1 ? `${(1000 * age).toFixed(0)} ms` : `${age.toFixed(0)} s`);
  write("drops", String(drops.reduce((sum, [, count]) => sum + count, 0)));
  write("drop-kinds", drops.map(([kind, count]) => `${count} ${kind}`).join(", "));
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
