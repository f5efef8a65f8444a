// Pieces that several views share.

import { can } from "./api.js";
import { fill, h } from "./dom.js";
import { nameOf } from "./format.js";
import { current, href } from "./route.js";

const PAUSE_MS = 200;

export const heading = (text) => h("h1", { tabindex: -1, dir: "auto" }, text);

export const top = (title, about, ...controls) =>
  h("div", { class: "top" }, h("div", {}, heading(title), h("p", { class: "quiet" }, about)), controls);

export const idLink = (id, label = id) => h("a", { href: href("record", { id }), dir: "auto" }, label);
export const recordLink = (record) => idLink(record.id, nameOf(record));

export const field = (label, control, attributes = {}) =>
  h("label", attributes, h("span", {}, label), control);

export const select = (attributes, options, chosen) =>
  h("select", attributes, options.map((value) =>
    h("option", { value, selected: value === chosen }, value || "any")));

export const empty = (title, ...advice) =>
  h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, advice));

export const failure = (error, retry) =>
  h("div", { class: "alert", role: "alert" },
    h("p", {}, error.message),
    retry && h("button", { type: "button", onclick: retry }, "Try again"));

export const facts = (rows) =>
  h("dl", { class: "facts" }, rows.filter((row) => row?.[1]).map(([name, value]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value))));

export function badges(record) {
  const states = {
    pinned: record.pinned,
    archived: record.archived,
    superseded: record.superseded_by,
    "in review": record.status === "pending" || record.revision,
  };
  return h("span", { class: "badges" },
    h("span", { class: `badge ${record.type}` }, record.type),
    Object.keys(states).map((name) => states[name] && h("span", { class: "badge" }, name)),
    record.mount && h("span", { class: "badge mount", title: "Its mount" }, record.mount),
    record.tags.map((tag) =>
      h("a", { class: "tag", dir: "auto", href: href("records", { tag }) }, `#${tag}`)));
}

/** A record's content as written, with the [[names]] that the server counts as links made live. */
export function prose(record) {
  const pieces = record.content.trimEnd().split(/(`+[^`]+`+|\[\[[^[\]\n]{1,1000}\]\])/);
  return h("div", { class: "prose", dir: "auto" }, pieces.map((piece, index) => {
    if (index % 2 === 0) return piece;
    if (piece.startsWith("`")) return h("code", {}, piece.replace(/^`([^`]+)`$/, "$1"));
    const name = piece.slice(2, -2).split(/[|#]/)[0].trim();
    const isLink = name && record.links.length > 0 && can("links");
    return isLink ? h("a", { href: href("record", { link: name }) }, piece) : piece;
  }));
}

/** Returns a function that shows what `load` makes in `element`, unless a later load has begun. */
export function region(element, outer) {
  let latest;
  outer?.addEventListener("abort", () => latest?.abort());
  return async function show(load) {
    latest?.abort();
    const { signal } = (latest = new AbortController());
    element.setAttribute("aria-busy", "true");
    const content = await load(signal).catch((error) => failure(error, () => show(load)));
    if (signal.aborted) return false;
    fill(element, content).removeAttribute("aria-busy");
    return true;
  };
}

/** A form whose answer, from `load(typed, signal)`, follows what is typed. So does the address. */
export function liveForm(view, params, controls, load, signal) {
  const results = h("div");
  const show = region(results, signal);
  const run = (typed) => show((signal) => load(typed, signal));
  let timer;
  function submit(event) {
    event?.preventDefault();
    clearTimeout(timer);
    if (signal.aborted || current().view !== view || !form.checkValidity()) return;
    const typed = Object.fromEntries(new FormData(form));
    history.replaceState(null, "", href(view, typed));
    run(typed);
  }
  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(submit, PAUSE_MS);
  }
  const form = h("form", { class: "controls", role: "search", onsubmit: submit, oninput }, controls);
  run(params);
  return [form, results];
}
