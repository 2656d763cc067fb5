// The three verdicts. One is green only while it is being checked.

import { pronounce } from "./page.js";

const first = (choices) => choices.find(([text]) => text) ?? ["", ""];

export function showVerdicts({ status, ticks = 0, errorPct = 0, motion, cue }) {
  const agreement = `${ticks.toLocaleString("en")} ticks agree, to ${errorPct.toFixed(3)} % of travel.`;
  const unchecked = status.unchecked_s ? ` ${status.unchecked_s.toFixed(1)} s went unchecked after lost reports.` : "";
  const isRunning = status.state === "running";
  pronounce("verdict", ...first([
    [status.mismatch && "No. The board differs from the reference.", "bad"],
    [status.is_catching_up && `Not checking now.${unchecked}`],
    [!isRunning && `No motion is being compared now, as the rig isn't running.${unchecked}`],
    [`Yes. ${agreement}${unchecked}`, unchecked ? "" : "good"],
  ]));
  pronounce("motion", ...first([
    [(status.motion || motion?.verdict === "wrong") && "No. The rig doesn't follow its command.", "bad"],
    [status.imu && "Unmeasured now, because the IMU has stopped giving readings."],
    [motion?.verdict === "follows" && `${isRunning ? "Yes." : "So far:"} ${motion.message}`, isRunning ? "good" : ""],
    [motion?.message ?? "Not measured yet."],
  ]));
  pronounce("cue", `${cue?.score != null && (status.imu || !isRunning) ? "So far: " : ""}${cue?.message ?? "Not scored yet."}`);
}

export function withdrawVerdicts() {
  pronounce("verdict", "Nothing is being compared.");
  pronounce("motion", "Nothing is being measured.");
  pronounce("cue", "Nothing is being scored.");
}
