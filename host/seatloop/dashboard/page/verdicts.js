// The three verdicts. One is green only while it is being checked, but its figures stay.

import { pronounce } from "./page.js";

const OPENINGS = { running: "Yes.", ended: "Final:", offline: "When last heard:" };

const first = (choices) => choices.find(([text]) => text) ?? ["", ""];

/** `state` is the board's, or "ended" or "offline". */
export function showVerdicts({ status, ticks = 0, errorPct = 0, motion, cue }, state) {
  const agreement = `${ticks.toLocaleString("en")} ticks agree, to ${errorPct.toFixed(3)} % of travel.`;
  const unchecked = status.unchecked_s ? ` ${status.unchecked_s.toFixed(1)} s went unchecked after lost reports.` : "";
  const isRunning = state === "running";
  const isLive = state !== "ended" && state !== "offline";
  const opening = OPENINGS[state] ?? "So far:";
  pronounce("verdict", ...first([
    [status.mismatch && "No. The board differs from the reference.", "bad"],
    [isLive && status.is_catching_up && `Not checking now.${unchecked}`],
    [isLive && !isRunning && `No motion is being compared now, as the rig isn't running.${unchecked}`],
    [`${opening} ${agreement}${unchecked}`, isRunning && !unchecked ? "good" : ""],
  ]));
  pronounce("motion", ...first([
    [(status.motion || motion?.verdict === "wrong") && "No. The rig doesn't follow its command.", "bad"],
    [isLive && status.imu && "Unmeasured now, because the IMU has stopped giving readings."],
    [motion?.verdict === "follows" && `${opening} ${motion.message}`, isRunning ? "good" : ""],
    [motion?.message ?? "Not measured yet."],
  ]));
  pronounce("cue", ...first([
    [cue?.score == null && (cue?.message ?? "Not scored yet.")],
    [!isRunning && `${opening} ${cue?.message}`],
    [`${status.imu ? "So far: " : ""}${cue?.message}`],
  ]));
}
