// A record's salience curve, and the factors of its weight.

import { h, svg } from "../dom.js";
import { counted, day, decimal, percent } from "../format.js";
import { facts } from "../parts.js";

export function strength(explained) {
  const factors = [
    ["importance", explained.importance],
    ["salience", explained.salience],
    explained.superseded_factor !== 1 && ["superseded", explained.superseded_factor],
    explained.project_factor !== 1 && ["archived project", explained.project_factor],
  ].filter(Boolean);
  const term = ([name, value]) => h("span", {}, h("b", {}, decimal(value)), " ", name);
  const halfLife = explained.half_life_days;
  return h("section", { class: "card", "aria-label": "Strength" },
    h("div", { class: "line" },
      h("h2", {}, "Salience, if nobody uses it"),
      h("p", { class: "figure equation" },
        factors.map((factor, index) => [index > 0 && " × ", term(factor)]),
        " = ", term(["weight", explained.weight]))),
    explained.curve.length > 1 && chart(explained.curve),
    facts([
      ["Sector", explained.sector],
      ["Half-life", halfLife ? counted(Math.round(halfLife), "day") : "none: it is pinned"],
      ["Used", counted(explained.uses, "time")],
      ["Sleep archives it", explained.archives_at ? day(explained.archives_at) : "never"],
    ]));
}

/** The plot stretches to its box, and the labels are outside it so that they keep their size. */
function chart(curve) {
  const [first, last] = [curve[0], curve.at(-1)];
  const elapsed = (point) => new Date(point.at) - new Date(first.at);
  const line = curve.map((point) => `${(100 * elapsed(point)) / elapsed(last)},${100 - 100 * point.salience}`);
  const label =
    `Salience is ${percent(first.salience)} now, and ${percent(last.salience)} on ${day(last.at)}`;
  const axis = (name, labels) => h("div", { class: name }, labels.map((text) => h("span", {}, text)));
  return h("div", { class: "chart", role: "img", "aria-label": label },
    axis("y", ["100%", "50%", "0"]),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      svg("path", { class: "grid", d: "M0 0H100M0 50H100M0 100H100" }),
      svg("polygon", { points: `0,100 ${line.join(" ")} 100,100` }),
      svg("polyline", { points: line.join(" ") })),
    axis("x", ["Now", day(+new Date(first.at) + elapsed(last) / 2), day(last.at)]));
}
