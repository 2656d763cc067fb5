// A gauge for each actuator: its command as a bar, and its position as a mark.

import { byId, element, signed, write } from "./page.js";

const percent = (share) => `${signed(100 * share, 0)} %`;

export function layOutActuators(names) {
  const rows = names.map((textContent, index) => {
    const gauge = element("div");
    gauge.append(element("b", { id: `bar-${index}` }), element("i", { id: `mark-${index}` }));
    const row = element("div", { className: "actuator" });
    row.append(
      element("span", { className: "name", textContent }),
      gauge,
      element("output", { id: `actuator-${index}`, className: "commanded" }),
      element("output", { id: `position-${index}`, className: "measured" }),
    );
    return row;
  });
  byId("actuators").replaceChildren(...rows);
}

/** There are no `commands` while the rig is at rest or homing. */
export function showActuators(commands, positions, strained) {
  positions.forEach((position, index) => {
    byId(`bar-${index}`).style.transform = `scaleX(${commands?.[index] ?? 0})`;
    byId(`bar-${index}`).className = strained[index] ? "bad" : "";
    write(`actuator-${index}`, commands ? percent(commands[index]) : "none");
    byId(`mark-${index}`).style.left = `${50 + 50 * Math.max(-1, Math.min(1, position))}%`;
    write(`position-${index}`, percent(position));
  });
}
