import { action, tell } from "../actions.js";
import { call, find, may } from "../api.js";
import { h } from "../dom.js";
import { excerpt, moment, nameOf } from "../format.js";
import { empty, idLink, recordLink, top } from "../parts.js";
import { href, refresh } from "../route.js";
import { comparison } from "./compare.js";

const PAGE_SIZE = 20;

export async function inbox({ page }, signal) {
  const request = { status: "pending", page_size: PAGE_SIZE, page_token: page };
  const listed = await call("list_records", request, signal);
  // The list shows only the proposed text; the record itself has both.
  const found = await Promise.all(listed.records.map(({ id }) => find(id, signal)));
  const waiting = found.filter((record) => record && proposalIn(record));
  return [
    top("Inbox", "Agents recall none of this until it is approved."),
    !may("review") && h("p", { class: "alert" }, "To approve or reject takes a token with the review role."),
    waiting.map((record) => item(record, listed.records.find(({ id }) => id === record.id).version)),
    waiting.length === 0 &&
      (page
        ? empty("Nothing more", h("a", { href: href("inbox") }, "Back to the first page"))
        : empty("Nothing to review", "Writes that are held for review appear here.")),
    listed.next_page_token &&
      h("a", { class: "button more", href: href("inbox", { page: listed.next_page_token }) }, "Next page"),
  ];
}

const proposalIn = (record) => record.revision ?? (record.status === "pending" ? record : null);

const textOf = (text) =>
  text && JSON.stringify([text.title, text.summary, text.content, text.tags, text.payload]);

function item(record, version) {
  const { id, revision } = record;
  const name = excerpt(nameOf(record), 60);
  const writer = revision ? revision.proposed_by : record.provenance.writer;

  async function decide(operation, done, condition) {
    const latest = await find(id);
    if (latest && textOf(proposalIn(latest)) === textOf(proposalIn(record))) {
      await call(operation, { id, ...condition });
      tell(`${done} “${name}”.`);
    } else {
      tell(`“${name}” changed since you read it, so nothing was done.`);
    }
    refresh();
  }
  const approve = () => decide("approve_record", "Approved", { expected_version: version });
  async function reject() {
    if (confirm(`Reject “${name}”? The proposed text cannot be brought back.`)) {
      await decide("reject_record", "Rejected");
    }
  }

  return h("article", { class: "card", "aria-label": name },
    h("div", { class: "line" },
      h("h2", {}, recordLink(record)),
      h("span", { class: `badge ${record.type}` }, record.type),
      h("span", { class: "badge" }, `${record.scope} scope`),
      h("span", { class: "figure" },
        revision ? "Changed" : "New", writer && `, by ${writer}`,
        `, ${moment(revision?.proposed_at ?? record.updated_at)}`)),
    !revision && record.supersedes && h("p", {}, "It would replace ", idLink(record.supersedes), "."),
    comparison("Approved", revision && record, "Proposed", proposalIn(record)),
    may("review") && h("div", { class: "actions" },
      action("Approve", approve, { class: "primary" }),
      action("Reject", reject, { class: "danger" })));
}
