// A long list, shown a part at a time, from which any items can be chosen.

import { fill, h } from "./dom.js";
import { number } from "./format.js";

const PART = 50;

/**
 * `draw(item)` gives a row's content, and `name(item)` its checkbox's label, or nothing if it has none.
 * `buttons(chosen)` gives the actions; `chosen()` reads the selection. Shift extends a range.
 */
export function selectable(items, { draw, name, buttons }) {
  const [chosen, boxes] = [new Set(), new Map()];
  const choosable = items.filter(name);
  const list = h("ul", { class: "card rows choices" });
  const count = h("span", { role: "status" });
  const actions = h("div", { class: "actions" }, buttons(() => choosable.filter((item) => chosen.has(item))));
  const all = h("input", { type: "checkbox", onchange: () => choose(choosable, all.checked) });
  const more = h("button", { class: "more", onclick: () => showMore()?.querySelector("input, a")?.focus() }, "Show more");
  let anchor;

  function choose(some, isChosen) {
    for (const item of some) chosen[isChosen ? "add" : "delete"](item);
    for (const [item, box] of boxes) box.checked = chosen.has(item);
    all.checked = chosen.size === choosable.length;
    all.indeterminate = chosen.size > 0 && !all.checked;
    actions.hidden = chosen.size === 0;
    fill(count, chosen.size > 0 && `${number(chosen.size)} selected`);
  }

  function checkbox(item) {
    const onclick = ({ shiftKey, target }) => {
      const ends = [shiftKey && anchor ? anchor : item, item].map((end) => choosable.indexOf(end));
      anchor = item;
      choose(choosable.slice(Math.min(...ends), Math.max(...ends) + 1), target.checked);
    };
    boxes.set(item, h("input", { type: "checkbox", "aria-label": `Select ${name(item)}`, checked: chosen.has(item), onclick }));
    return boxes.get(item);
  }

  function showMore() {
    const start = list.children.length;
    const rows = items.slice(start, start + PART).map((item) =>
      h("li", {}, h("span", {}, name(item) && checkbox(item)), h("div", {}, draw(item))));
    list.append(...rows);
    more.hidden = list.children.length === items.length;
    return rows[0];
  }

  showMore();
  choose([], false);
  return [
    choosable.length > 0 && h("div", { class: "line selection", role: "group", "aria-label": "Selection" },
      h("label", { class: "check" }, all, `Select all ${number(choosable.length)}`), count, actions),
    list,
    more,
  ];
}
