// What every panel needs: elements, canvases, colours and commands.

export const byId = (id) => document.getElementById(id);

/** Text only ever reaches the page as text. */
export function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** The same, coloured "good" or "bad". */
export function pronounce(id, text, tone = "") {
  write(id, text);
  byId(id).className = tone;
}

export function element(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

const COLOURS = ["ink", "muted", "grid", "border", "bad", "blue", "orange", "well"];
/** Those of the canvas that was last cleared. */
export const colours = {};

/** A cleared context that draws in CSS pixels, with its width and height. */
export function blank(id) {
  const canvas = byId(id);
  const style = getComputedStyle(canvas);
  for (const name of COLOURS) colours[name] = style.getPropertyValue(`--${name}`).trim();
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
  }
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  Object.assign(pen, { lineCap: "round", lineJoin: "round", font: "11px system-ui, sans-serif" });
  return { pen, width, height };
}

export function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

export function stroke(pen, points, colour, width) {
  trace(pen, points);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
}

export function fill(pen, points, colour) {
  trace(pen, points);
  Object.assign(pen, { fillStyle: colour }).fill();
}

export function dot(pen, [x, y], radius, colour) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: colour }).fill();
}

export function label(pen, text, x, y, textAlign = "left", fillStyle = colours.muted) {
  Object.assign(pen, { textAlign, fillStyle, textBaseline: "middle" }).fillText(text, x, y);
}

export function signed(value, digits) {
  const size = Math.abs(value).toFixed(digits);
  return (value < 0 && Number(size) ? "\u2212" : "+") + size;
}

/** Resolves to `{ ok, message }`, and never rejects. */
export async function command(name, details = {}) {
  try {
    const response = await fetch(name, { method: "POST", body: JSON.stringify(details) });
    return { ok: response.ok, ...(await response.json()) };
  } catch {
    return { ok: false, message: "seatloop doesn't answer." };
  }
}

/** Sends one command at a time, so none overtakes another. Of those that wait, the last is sent. */
export function inTurn(onAnswer = () => {}) {
  let waiting = null;
  let sending = null;
  async function sendAll() {
    while (waiting) {
      const next = waiting;
      waiting = null;
      onAnswer(await command(...next));
    }
    sending = null;
  }
  return (...next) => {
    waiting = next;
    return (sending ??= sendAll());
  };
}
