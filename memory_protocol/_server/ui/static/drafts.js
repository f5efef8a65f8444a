// Unsaved text outlives leaving the editor and, where the browser has room, reloading the tab.

import { server } from "./api.js";

const open = new Map();
const keyOf = (name) => JSON.stringify([server.namespace, server.caller.project, name]);

function stored(work) {
  try {
    return work(sessionStorage);
  } catch {
    return null; // Storage is blocked or full.
  }
}

export const readDraft = (name) =>
  open.get(name) ?? stored((storage) => JSON.parse(storage.getItem(keyOf(name))));

export function keepDraft(name, draft) {
  open.set(name, draft);
  stored((storage) => storage.setItem(keyOf(name), JSON.stringify(draft)));
}

export function dropDraft(name) {
  open.delete(name);
  stored((storage) => storage.removeItem(keyOf(name)));
}

addEventListener("beforeunload", (event) => {
  if (open.size > 0) event.preventDefault();
});
