import { action, tell, tellWithUndo, undoButton } from "../actions.js";
import { call, can, canUndo, find, may } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, excerpt, moment, nameOf } from "../format.js";
import { badges, empty, facts, heading, idLink, prose } from "../parts.js";
import { go, href, refresh } from "../route.js";
import { comparison } from "./compare.js";
import { danglingLink, readLinks } from "./links.js";
import { strength } from "./strength.js";

const DONE = { record: "Created", update: "Edited", delete: "Deleted", undo: "A change was undone" };

export async function record({ id: asked, link }, signal) {
  const name = link ?? asked ?? "";
  const found = name && (await find(name, signal, Boolean(link)));
  const id = found ? found.id : name;
  const [changes, links, explained, history] = await Promise.all([
    id && can("history") ? call("list_changes", { id, limit: 10 }, signal).then((r) => r.changes) : [],
    found && can("links") && readLinks(id, signal),
    found && can("cognition") && call("explain", { id }, signal),
    found && can("time") && call("list_versions", { id }, signal),
  ]);
  if (!found) return missing(name, changes[0]);
  return [
    h("div", { class: "top" },
      h("div", {}, heading(nameOf(found)), h("p", { class: "quiet", dir: "auto" }, found.summary)),
      may("write") && toolbar(found)),
    (found.revision || found.status === "pending") &&
      h("p", { class: "alert" },
        found.revision ? "A change to this record waits in " : "This record waits in ",
        h("a", { href: href("inbox") }, "the inbox"), "."),
    h("div", { class: "columns" },
      h("div", {},
        h("article", { class: "card" }, badges(found), prose(found)),
        history && earlierVersions(history),
        explained && strength(explained)),
      h("aside", {}, details(found), links && neighbours(id, links.links), changeList(changes))),
  ];
}

const missing = (name, change) => [
  heading(name || "Record"),
  change?.action === "delete"
    ? empty(`Deleted on ${moment(change.at)}`, undoButton(change, "Restore"))
    : empty("There is no such record", may("write") && [h("a", { href: href("new", { id: name }) }, "Write it"), "."]),
];

function toolbar(record) {
  const { id } = record;
  const toggle = (flag, turnOn, turnOff, on, off) =>
    action(record[flag] ? turnOff : turnOn, async () => {
      await call("adjust", { id, [flag]: !record[flag] });
      tell(record[flag] ? off : on);
      refresh();
    }, { id: flag });
  const remove = async () => {
    const name = excerpt(nameOf(record), 60);
    if (!canUndo() && !confirm(`Delete “${name}”? You cannot undo it here.`)) return;
    await call("delete_record", { id, undoable: can("history") });
    go("records");
    await tellWithUndo(`Deleted “${name}”.`, id);
  };
  return h("div", { class: "actions" },
    h("a", { class: "button primary", href: href("edit", { id }) }, "Edit"),
    can("cognition") && [
      toggle("pinned", "Pin", "Unpin", "Pinned: it will not fade.", "Unpinned."),
      toggle("archived", "Archive", "Unarchive", "Archived: recall leaves it out.", "Back in recall."),
    ],
    action("Delete", remove, { class: "danger" }));
}

const details = (record) =>
  h("section", {},
    h("h2", {}, "Details"),
    facts([
      ["Id", h("bdi", {}, record.id)],
      ["Scope", record.scope],
      ["Mount", record.mount],
      ["Kind", record.kind],
      ["Size", counted(record.tokens, "token")],
      [record.date_estimated ? "First seen" : "Created", moment(record.created_at)],
      ["Updated", record.updated_at !== record.created_at && moment(record.updated_at)],
      ["Expires", record.expires_at && moment(record.expires_at)],
      ["Written by", record.provenance.writer],
      ["Replaces", record.supersedes && idLink(record.supersedes)],
      ["Replaced by", record.superseded_by && idLink(record.superseded_by)],
      ...Object.entries(record.metadata),
      ["Drawn from", record.sources.length > 0 && record.sources.map((id) => h("div", {}, idLink(id)))],
    ]));

function neighbours(id, links) {
  const out = links
    .filter((link) => link.source === id)
    .map((link) => h("div", {}, link.target ? idLink(link.target) : danglingLink(link.name)));
  const back = links.filter((link) => link.source !== id).map((link) => h("div", {}, idLink(link.source)));
  return links.length > 0 && h("section", {},
    h("div", { class: "line" },
      h("h2", {}, "Links"),
      h("a", { class: "figure", href: href("links", { id }) }, "Show as a graph")),
    facts([["To", out.length > 0 && out], ["From", back.length > 0 && back]]));
}

function earlierVersions({ versions, next_page_token: more }) {
  const version = (old, index) => {
    const compared = h("div");
    const ontoggle = () => fill(compared, comparison("Then", old, "Next", versions[index]));
    return h("li", {}, h("details", { ontoggle }, h("summary", {}, moment(old.updated_at)), compared));
  };
  return versions.length > 1 && h("section", { class: "card versions", "aria-label": "Earlier versions" },
    h("h2", {}, "Earlier versions"),
    h("ul", {}, versions.slice(1).map(version)),
    more && h("p", { class: "quiet" }, "There are older ones: ", h("code", {}, "memp history"), " has them all."));
}

const changeList = (changes) =>
  changes.length > 0 && h("section", { "aria-label": "History" },
    h("h2", {}, "History"),
    h("ul", { class: "rows" }, changes.map((change, index) =>
      h("li", { class: "line tight" },
        h("div", {},
          DONE[change.action], change.writer && ` by ${change.writer}`,
          h("p", { class: "quiet" }, moment(change.at))),
        index === 0 && undoButton(change, change.action === "undo" ? "Redo" : "Undo")))));
