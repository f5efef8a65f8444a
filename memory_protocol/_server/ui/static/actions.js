// Writes: one at a time for each button, with a notice of the outcome and a way back.

import { ask, call, can, canUndo } from "./api.js";
import { fill, h } from "./dom.js";
import { counted, number } from "./format.js";
import { current, go, refresh } from "./route.js";

const SETTLE_MS = 600;
const MENDS_AT_ONCE = 25;
const notice = document.getElementById("notice");

/** It stays until it is dismissed or replaced, so nobody has to race for Undo. */
export function tell(text, ...buttons) {
  const close = () => {
    fill(notice);
    document.querySelector("h1")?.focus({ preventScroll: true });
  };
  fill(notice, h("p", {}, text), buttons, h("button", { onclick: close }, "Dismiss"));
}

// Once more is typed, "Saved." would seem to be about that.
addEventListener("input", () => notice.textContent.startsWith("Saved") && fill(notice));

let settling;

/** A write moves what lies under the pointer, so a double click must not reach the next button. */
function settle() {
  document.body.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => document.body.classList.remove("settling"), SETTLE_MS);
}

export function action(label, work, attributes = {}) {
  // Not `disabled`, which would drop the keyboard's focus.
  const button = h("button", { type: "button", ...attributes, onclick: run }, label);
  async function run({ detail: clicks }) {
    if (clicks > 1 || button.hasAttribute("aria-disabled")) return;
    if (clicks) settle();
    button.setAttribute("aria-disabled", "true");
    await work().catch((error) => tell(`${label} failed: ${error.message}`));
    button.removeAttribute("aria-disabled");
  }
  return button;
}

export const undoButton = (change, label = "Undo") =>
  canUndo() && action(label, async () => {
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

let isBusy = false;

/** Carries out mends in turn. One Undo takes back all that were done, even if the rest failed. */
export async function batch(mends, done, noun = "record", afterwards = refresh) {
  if (isBusy) return;
  if (!canUndo() && !confirm(`Change ${counted(mends.length, noun)}? You cannot undo it here.`)) return;
  const [changes, failures] = [[], []];
  isBusy = true;
  for (let start = 0; start < mends.length; start += MENDS_AT_ONCE) {
    const some = mends.slice(start, start + MENDS_AT_ONCE);
    if (start) progress(start, mends.length);
    const outcome = await ask("mend", { mends: some })
      .catch((error) => ({ changes: [], failures: some.map(() => error.message) }));
    changes.push(...outcome.changes);
    failures.push(...outcome.failures);
  }
  isBusy = false;
  const text = `${done} ${counted(mends.length - failures.length, noun)}.${failed(failures)}`;
  tell(text, changes.length > 0 && canUndo() && undoAll(changes, "Undo"));
  (failures.length > 0 ? refresh : afterwards)();
}

const undoAll = (changes, label) =>
  action(label, async () => {
    const [left, failures] = [[], []];
    for (const [index, change] of changes.toReversed().entries()) {
      if (index % MENDS_AT_ONCE === 1) progress(index, changes.length);
      await call("undo", { id: change.id }).catch((error) => {
        left.unshift(change);
        failures.push(error.message);
      });
    }
    if (left.length === 0) tell("Undone.");
    else tell(`Undid ${counted(changes.length - left.length, "change")}.${failed(failures)}`, undoAll(left, "Try again"));
    refresh();
  });

const progress = (done, total) => fill(notice, h("p", {}, `${number(done)} of ${number(total)}…`));
const failed = (failures) => (failures.length > 0 ? ` ${number(failures.length)} failed: ${failures[0]}` : "");
