import { undoButton } from "../actions.js";
import { call, can, server } from "../api.js";
import { h } from "../dom.js";
import { day, excerpt, moment } from "../format.js";
import { badges, empty, field, recordLink, select, top } from "../parts.js";
import { go, href } from "../route.js";

const PAGE_SIZE = 50;
const MOST_DELETED = 10;

export async function records({ type, tag, page }, signal) {
  const filter = { types: type ? [type] : [], tags: tag ? [tag] : [] };
  const [listed, history] = await Promise.all([
    call("list_records", { ...filter, page_size: PAGE_SIZE, page_token: page }, signal),
    can("history") ? call("list_changes", {}, signal) : { changes: [] },
  ]);
  const onsubmit = (event) => {
    event.preventDefault();
    go("records", Object.fromEntries(new FormData(event.target)));
  };
  return [
    top("Records", "Everything this project sees, in order of id.",
      h("form", { class: "controls", onsubmit },
        field("Type", select({ name: "type" }, ["", ...server.capabilities.types], type)),
        can("search") && field("Tag", h("input", { name: "tag", value: tag, size: 10 })),
        h("button", {}, "Filter"))),
    listed.records.length > 0
      ? h("ul", { class: "card rows" }, listed.records.map(row))
      : empty(type || tag ? "No record passes this filter" : "No records yet",
          h("a", { href: href("new") }, "Write one"), "."),
    listed.next_page_token &&
      h("a", { class: "button more", href: href("records", { type, tag, page: listed.next_page_token }) },
        "Next page"),
    deleted(history.changes),
  ];
}

export const row = (record) =>
  h("li", {},
    h("div", { class: "line" },
      h("strong", {}, recordLink(record)),
      badges(record),
      h("span", { class: "figure" }, day(record.updated_at))),
    h("p", { class: "quiet", dir: "auto" }, excerpt(record.summary || record.content, 160)));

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
