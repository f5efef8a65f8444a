// Writes: one at a time for each button, with a notice of the outcome and a way back.

import { call, can } from "./api.js";
import { fill, h } from "./dom.js";
import { current, go, refresh } from "./route.js";

const notice = document.getElementById("notice");

/** It stays until it is dismissed or replaced, so nobody has to race for Undo. */
export function tell(text, ...buttons) {
  const close = () => {
    fill(notice);
    document.querySelector("h1")?.focus({ preventScroll: true });
  };
  fill(notice, h("p", {}, text), buttons, h("button", { onclick: close }, "Dismiss"));
}

export function action(label, work, attributes = {}) {
  // Not `disabled`, which would drop the keyboard's focus.
  const button = h("button", { type: "button", ...attributes, onclick: run }, label);
  async function run() {
    if (button.hasAttribute("aria-disabled")) return;
    button.setAttribute("aria-disabled", "true");
    await work().catch((error) => tell(`${label} failed: ${error.message}`));
    button.removeAttribute("aria-disabled");
  }
  return button;
}

export const undoButton = (change, label = "Undo") =>
  action(label, async () => {
    await call("undo", { id: change.id });
    tell("Undone.");
    if (["edit", "new"].includes(current().view)) return; // Someone is typing there.
    if (change.action === "delete") go("record", { id: change.record_id });
    else refresh();
  });

/** Undo names the change itself, so it can never take back someone else's later one. */
export async function tellWithUndo(text, id) {
  const history = can("history") && (await call("list_changes", { id, limit: 1 }).catch(() => null));
  const change = history?.changes?.[0];
  tell(text, change?.writer === "ui" && undoButton(change));
}
