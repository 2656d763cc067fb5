// The keyboard, the touch keys and the gamepad. They are sent again and again, so that silence lets them go.

import { byId, command, inTurn } from "./page.js";

const PERIOD_MS = 25;
const STEER_PER_PERIOD = 0.12;
const DEAD_ZONE = 0.08;
const CREEP_MPS = 0.5;
const HELD = {
  ArrowUp: "go", KeyW: "go", ArrowDown: "slow", KeyS: "slow",
  ArrowLeft: "left", KeyA: "left", ArrowRight: "right", KeyD: "right",
  KeyH: "handbrake", KeyB: "nitro",
};
const ACTIONS = { KeyP: "pause", KeyR: "recover", KeyN: "restart" };
const TAKES_ARROWS = "input, [tabindex]";
// In the browser's standard layout.
const PAD = { handbrake: 0, stop: 1, recover: 3, slow: 6, go: 7, restart: 8, pause: 9, nitro: 10 };

/** `speedOf` gives the car's speed. Returns a function that ends it. */
export function takeControls(speedOf) {
  const send = inTurn();
  const keys = new Set();
  const pressed = new Set();
  const ending = new AbortController();
  const on = (name, act) => addEventListener(name, act, { signal: ending.signal });
  let hasFocus = document.hasFocus();
  let steer = 0;
  let isReversing = false;
  let wasSlowing = false;

  function report() {
    if (!hasFocus) return;
    const pad = [...(navigator.getGamepads?.() ?? [])].find((each) => each?.mapping === "standard");
    const held = (name) =>
      [...keys].some((code) => HELD[code] === name) ? 1 : (pad?.buttons[PAD[name]]?.value ?? 0);
    for (const action of ["stop", "recover", "restart", "pause"]) {
      if (held(action) && !pressed.has(action)) command(action);
      pressed[held(action) ? "add" : "delete"](action);
    }
    const wanted = held("left") - held("right");
    steer += Math.max(-STEER_PER_PERIOD, Math.min(STEER_PER_PERIOD, wanted - steer));
    const stick = -(pad?.axes[0] ?? 0);
    // The brake is reverse when it is pressed afresh at a standstill.
    const slow = held("slow") > DEAD_ZONE ? held("slow") : 0;
    isReversing = slow > 0 && (isReversing || (!wasSlowing && speedOf() < CREEP_MPS));
    wasSlowing = slow > 0;
    send("controls", {
      steer: Math.abs(stick) > DEAD_ZONE ? stick : steer,
      throttle: isReversing ? -slow : held("go"),
      brake: isReversing ? 0 : slow,
      handbrake: held("handbrake"),
      nitro: held("nitro") > 0,
    });
  }

  function letGo() {
    keys.clear();
    steer = 0;
    hasFocus = false;
    send("release");
  }

  function press(code) {
    if (code in HELD) keys.add(code);
    if (code in ACTIONS) command(ACTIONS[code]);
  }

  on("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.code.startsWith("Arrow") && event.target.matches?.(TAKES_ARROWS)) return;
    if (event.code in HELD) event.preventDefault();
    if (!event.repeat) press(event.code); // or a key that was let go would come back by itself
  });
  on("keyup", (event) => keys.delete(event.code));
  for (const button of byId("touch-keys").children) {
    button.onpointerdown = () => press(button.dataset.code);
    button.onpointerup = button.onpointerleave = () => keys.delete(button.dataset.code);
    button.oncontextmenu = (event) => event.preventDefault(); // which a long press would open
  }
  // Otherwise a control that was used with the mouse would keep the arrow keys from the car.
  on("pointerup", () => document.activeElement.matches(TAKES_ARROWS) && document.activeElement.blur());
  on("blur", letGo);
  on("pagehide", letGo);
  on("focus", () => (hasFocus = true));
  const timer = setInterval(report, PERIOD_MS);
  return () => {
    clearInterval(timer);
    ending.abort();
  };
}
