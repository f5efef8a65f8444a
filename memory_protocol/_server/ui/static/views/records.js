import { action, batch, undoButton } from "../actions.js";
import { call, can, may, server } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, day, excerpt, moment, nameOf, number } from "../format.js";
import { badges, empty, field, recordLink, select, top } from "../parts.js";
import { go, href } from "../route.js";
import { selectable } from "../selection.js";

const PAGE_SIZE = 1000;
const MOST_ROWS = 10_000;
const MOST_DELETED = 10;
const byText = new Intl.Collator(undefined, { numeric: true }).compare;
const ORDERS = new Map(Object.entries({
  id: () => 0,
  title: (a, b) => byText(nameOf(a), nameOf(b)),
  newest: (a, b) => b.time - a.time,
  oldest: (a, b) => a.time - b.time,
  largest: (a, b) => b.tokens - a.tokens,
  faintest: (a, b) => a.salience - b.salience,
}));
const STATES = new Map(Object.entries({
  "in force": (record) => !record.archived && !record.superseded_by && record.status !== "pending",
  pinned: (record) => record.pinned,
  archived: (record) => record.archived,
  superseded: (record) => record.superseded_by,
  "in review": (record) => record.status === "pending" || record.revision,
}));

export async function records(params, signal) {
  const { type = "", tag = "" } = params;
  const [{ rows, isPartial }, history] = await Promise.all([
    readRecords({ types: type ? [type] : [], tags: tag ? [tag] : [] }, signal),
    can("history") ? call("list_changes", {}, signal) : { changes: [] },
  ]);
  for (const each of rows) {
    each.time = Date.parse(each.updated_at);
    each.text = [each.id, each.title, each.summary, each.content, ...each.tags].join(" ").toLowerCase();
  }
  const mounts = [...new Set([params.mount, ...rows.map((each) => each.mount)].filter(Boolean))];
  const choice = (label, name, options) => field(label, select({ name, id: name }, options, params[name]));
  const listed = h("div", { class: "stack" });
  const form = h("form", { class: "controls", oninput: filter, onsubmit: filter },
    field("Containing", h("input", { name: "q", id: "q", type: "search", value: params.q }), { class: "grow" }),
    choice("Type", "type", ["", ...server.capabilities.types]),
    choice("State", "state", ["", ...STATES.keys()]),
    mounts.length > 0 && choice("Mount", "mount", ["", ...mounts]),
    can("search") && field("Tag", h("input", { name: "tag", id: "tag", value: tag, size: 10 })),
    choice("Sort by", "sort", [...ORDERS.keys()]),
    h("button", {}, "Filter"));

  /** The server applies the type and the tag, so that they reach past the rows that were read. */
  function filter(event) {
    event.preventDefault();
    const chosen = Object.fromEntries(new FormData(form));
    if (event.type === "submit" || event.target.name === "type") return go("records", chosen, { inPlace: true });
    window.history.replaceState(null, "", href("records", { ...chosen, tag }));
    if (event.target.name !== "tag") show(chosen);
  }

  function show({ q = "", state, mount, sort }) {
    const words = q.toLowerCase().split(/\s+/);
    const passing = rows
      .filter((each) => words.every((word) => each.text.includes(word)) && (!mount || each.mount === mount))
      .filter(STATES.get(state) ?? Boolean)
      .sort(ORDERS.get(sort) ?? ORDERS.get("id"));
    fill(listed, passing.length > 0
      ? selectable(passing, { draw: summary, name: (each) => may("write") && nameOf(each), buttons })
      : empty(type || tag || rows.length > 0 ? "No record passes this filter" : "No records yet",
          may("write") && [h("a", { href: href("new") }, "Write one"), "."]));
  }

  show(params);
  return [
    top("Records", `${counted(rows.length, "record")} that this project sees.`),
    form,
    isPartial && h("p", { class: "alert" },
      `These are the first ${number(rows.length)} in order of id. Choose a type or a tag to reach the rest.`),
    listed,
    deleted(history.changes),
  ];
}

async function readRecords(filter, signal) {
  const rows = [];
  let page_token = "";
  do {
    const page = await call("list_records", { ...filter, page_size: PAGE_SIZE, page_token }, signal);
    rows.push(...page.records);
    page_token = page.next_page_token;
  } while (page_token && rows.length < MOST_ROWS);
  return { rows, isPartial: page_token !== "" };
}

function buttons(chosen) {
  const each = (label, name, done, attributes) =>
    action(label, () => batch(chosen().map(({ id }) => ({ action: name, id })), done), attributes);
  return [
    can("cognition") && [
      each("Pin", "pin", "Pinned"),
      each("Unpin", "unpin", "Unpinned"),
      each("Archive", "archive", "Archived"),
      each("Unarchive", "restore", "Unarchived"),
    ],
    each("Delete", "delete", "Deleted", { class: "danger" }),
  ];
}

export const summary = (record) => [
  h("div", { class: "line" },
    h("strong", {}, recordLink(record)),
    badges(record),
    h("span", { class: "figure" }, `${counted(record.tokens, "token")} · ${day(record.updated_at)}`)),
  h("p", { class: "quiet", dir: "auto" }, excerpt(record.summary || record.content, 160)),
];

function deleted(changes) {
  const latest = new Map(changes.toReversed().map((change) => [change.record_id, change]));
  const gone = changes.filter((each) => each.action === "delete" && latest.get(each.record_id) === each);
  return gone.length > 0 && h("section", { "aria-label": "Recently deleted" },
    h("h2", {}, "Recently deleted"),
    h("ul", { class: "card rows" }, gone.slice(0, MOST_DELETED).map((change) =>
      h("li", { class: "line" },
        h("bdi", {}, change.record_id),
        h("span", { class: "figure" }, moment(change.at)),
        undoButton(change, "Restore")))));
}
