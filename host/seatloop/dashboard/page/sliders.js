// The cueing sliders. Each shows the value that seatloop accepted, and whether that is saved.
// They change a moving rig, so only a sideways drag or a single press of a key moves one.

import { byId, command, element, inTurn, pronounce, write } from "./page.js";

const DRAG_PIXELS = 8;
const JUMPS = ["Home", "End"];

let accepted = [];
let moved = {};
let dragged = null;
let isLocked = false;
let sent = Promise.resolve();

const unsaved = () => accepted.filter(({ saved }) => saved !== null);

function tell({ ok, message }) {
  pronounce("saved", message ?? "", ok ? "good" : "bad");
}

const send = inTurn(tell);

async function move(values) {
  Object.assign(moved, values);
  await (sent = send("tune", { ...moved }));
  moved = {};
  if (byId("saved").className === "bad") showSliders();
}

/** A drag moves the slider from where it stands, wherever on the track it starts. */
function gripFor(input) {
  const grip = element("div", { className: "grip" });
  let start = null;
  grip.onpointerdown = ({ button, pointerId, clientX, clientY }) => {
    if (button || input.disabled) return;
    start = { x: clientX, y: clientY, value: input.valueAsNumber };
    grip.setPointerCapture(pointerId);
  };
  grip.onpointermove = ({ clientX, clientY }) => {
    if (!start) return;
    const [across, down] = [clientX - start.x, clientY - start.y];
    if (dragged === input) {
      const before = input.value;
      input.value = start.value + ((input.max - input.min) * across) / input.clientWidth;
      if (input.value !== before) input.oninput();
    } else if (Math.abs(down) > DRAG_PIXELS) {
      start = null;
    } else if (Math.abs(across) > DRAG_PIXELS) {
      [dragged, start.x] = [input, clientX];
    }
  };
  grip.onlostpointercapture = async () => {
    start = dragged = null;
    await sent;
    if (byId("saved").className === "bad") showSliders();
  };
  grip.append(input);
  return grip;
}

function addSlider({ key, label, least, most, step }) {
  const input = element("input", { id: key, type: "range", min: least, max: most, step, ariaLabel: label });
  input.oninput = () => move({ [key]: input.valueAsNumber });
  input.onkeydown = (event) => {
    if (JUMPS.includes(event.key) || (event.repeat && event.key !== "Tab")) event.preventDefault();
  };
  // Not a <label>, a click on which would give the slider the keys that drive the car.
  const name = element("span", { className: "name", textContent: label });
  byId("sliders").append(name, gripFor(input), element("output", { id: `${key}.value` }));
}

export function showSliders(sliders = accepted) {
  accepted = sliders;
  for (const slider of sliders) {
    const { key, unit, value, saved } = slider;
    if (!byId(key)) addSlider(slider);
    if (byId(key) !== dragged && !(key in moved)) byId(key).value = value;
    const figure = unit === "Hz" && !value ? "off" : `${value} ${unit}`.trim();
    byId(key).className = saved === null ? "" : "unsaved";
    pronounce(`${key}.value`, saved === null ? figure : `${saved} \u2192 ${figure}`, byId(key).className);
  }
  write("unsaved", unsaved().length ? `${unsaved().length} unsaved` : "");
  enable();
}

/** For when no drive is there to be tuned. */
export function lockSliders(locked) {
  if (locked === isLocked) return;
  isLocked = locked;
  enable();
}

function enable() {
  for (const input of byId("sliders").querySelectorAll("input")) input.disabled = isLocked;
  byId("save").disabled = byId("undo").disabled = isLocked || !unsaved().length;
}

byId("undo").onclick = () => move(Object.fromEntries(unsaved().map(({ key, saved }) => [key, saved])));
byId("save").onclick = async () => {
  await sent;
  tell(await command("save"));
};
