// Shows the view that the address names. A view is `async (params, signal) => elements`.

import { call, can, connect, may, server } from "./api.js";
import { counted } from "./format.js";
import { empty, heading, region } from "./parts.js";
import { current } from "./route.js";
import { context } from "./views/context.js";
import { create, edit } from "./views/edit.js";
import { inbox } from "./views/inbox.js";
import { links } from "./views/links.js";
import { record } from "./views/record.js";
import { records } from "./views/records.js";
import { search } from "./views/search.js";
import { stores } from "./views/stores.js";
import { tidy } from "./views/tidy.js";
import { timeline } from "./views/timeline.js";

const VIEWS = new Map(
  Object.entries({ search, context, records, record, edit, new: create, inbox, tidy, links, timeline, stores }),
);
const main = document.querySelector("main");
const show = region(main);

const unknown = async () => [heading("No such page"), empty("Nothing is here", "Pick a view above.")];

async function render({ inPlace }) {
  const { view, params } = current();
  const focused = inPlace && document.activeElement.id;
  const shown = await show(async (signal) => {
    if (!server.capabilities) await start();
    showCounts(signal);
    return (VIEWS.get(view) ?? unknown)(params, signal);
  });
  if (!shown) return;
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === `#/${view}` ? "page" : "false");
  }
  document.title = [main.querySelector("h1")?.textContent, "Memory"].filter(Boolean).join(" · ");
  if (!inPlace) scrollTo(0, 0);
  ((focused && document.getElementById(focused)) || firstStop())?.focus({ preventScroll: true });
}

const firstStop = () => main.querySelector("[data-focus]") ?? main.querySelector("h1, button");

async function start() {
  await connect();
  const { caller, namespace } = server;
  const where = document.getElementById("where");
  where.title = where.textContent = [namespace !== "default" && namespace, caller.project, caller.session]
    .filter(Boolean)
    .join(" · ");
  for (const link of document.querySelectorAll("[data-needs]")) link.hidden = !can(link.dataset.needs);
  document.getElementById("new").hidden = !may("write");
}

async function showCounts(signal) {
  // The view reports a server that fails; the counts just stay as they were.
  const status = can("details") && (await call("get_status", {}, signal).catch(() => null));
  if (!status || signal.aborted) return;
  const waiting = document.getElementById("waiting");
  waiting.textContent = status.pending;
  waiting.hidden = !status.pending;
  const elsewhere = document.getElementById("elsewhere");
  elsewhere.firstChild.textContent = `Other projects and sessions have ${counted(status.hidden, "record")}.`;
  elsewhere.hidden = !status.hidden;
}

addEventListener("hashchange", () => render({ inPlace: false }));
addEventListener("refresh", () => render({ inPlace: true }));
document.getElementById("skip").addEventListener("click", () => firstStop()?.focus());
render({ inPlace: false });
