// The cueing sliders. Each shows the value that seatloop accepted.

import { byId, command, element, inTurn, pronounce, write } from "./page.js";

let accepted = [];
let moved = {};
let sent = Promise.resolve();

function tell({ ok, message }) {
  pronounce("saved", message ?? "", ok ? "good" : "bad");
}

const send = inTurn(tell);

async function move(key, value) {
  moved[key] = value;
  await (sent = send("tune", { ...moved }));
  moved = {};
}

export function showSliders(sliders = accepted) {
  accepted = sliders;
  for (const { key, label, unit, value, least, most, step } of sliders) {
    if (!byId(key)) {
      const input = element("input", { id: key, type: "range", min: least, max: most, step });
      input.oninput = () => move(key, input.valueAsNumber);
      input.onchange = input.onpointerup = async () => {
        await sent;
        if (byId("saved").className === "bad") showSliders();
      };
      const name = element("label", { htmlFor: key, textContent: label });
      byId("sliders").append(name, input, element("output", { id: `${key}.value` }));
    }
    if (!byId(key).matches(":active") && !(key in moved)) byId(key).value = value;
    write(`${key}.value`, unit === "Hz" && !value ? "off" : `${value} ${unit}`.trim());
  }
}

byId("save").onclick = async () => {
  await sent;
  tell(await command("save"));
};
