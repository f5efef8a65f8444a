import { ask, call, can, may, server } from "../api.js";
import { h } from "../dom.js";
import { counted, decimal, excerpt, nameOf, number } from "../format.js";
import { badges, empty, field, idLink, liveForm, recordLink, select, top } from "../parts.js";
import { href } from "../route.js";

const MOST_SHOWN = 200;
// A store ranks only its best matches, so past this many the number left out is a lower bound.
const SURELY_ALL = 50;

export async function search(params, signal) {
  const { default_token_budget: usual, types } = server.capabilities;
  const controls = [
    field("Query", h("input", {
      name: "q", type: "search", value: params.q, autocomplete: "off", "data-focus": true,
      disabled: !can("search"),
      placeholder: can("search") ? "Ask as an agent would" : "This provider takes no query",
    }), { class: "grow" }),
    field("Budget in tokens", h("input", {
      name: "budget", type: "number", min: 1, max: 1e9, value: params.budget, placeholder: usual,
    })),
    field("Type", select({ name: "type" }, ["", ...types], params.type)),
    h("button", { class: "primary" }, "Search"),
  ];
  async function load({ q = "", budget, type }, signal) {
    const token_budget = Number(budget) || usual;
    const request = { query: q, token_budget, types: type ? [type] : [], explain: can("search") };
    const [result, words, said] = await Promise.all([
      call("recall", request, signal), ask("words", { text: q }, signal), call("context", request, signal),
    ]);
    return [said.text && modelsView(said), outcome(result, token_budget, q.trim() && words, type)];
  }
  return [
    top("Search", "What an agent would recall within a budget, and why."),
    liveForm("search", params, controls, load, signal),
  ];
}

/** `query` holds each typed word with its terms. */
const modelsView = ({ text, tokens }) =>
  h("details", { "aria-label": "What a model is given" },
    h("summary", {}, `What a model is given: ${counted(tokens, "token")}`),
    h("pre", { class: "card", dir: "auto" }, text));

function outcome(result, budget, query, type) {
  const { records, left_out_count: over } = result;
  if (records.length + over === 0) {
    return query || type
      ? empty("Nothing matches", "Try other words, or any type.")
      : empty("Nothing to recall yet", may("write") && [h("a", { href: href("new") }, "Write the first record"), "."]);
  }
  const shown = records.slice(0, MOST_SHOWN);
  const count = (left) => `${records.length + over > SURELY_ALL ? "at least " : ""}${number(left)}`;
  return [
    spending(records, budget, over > 0 && count(over)),
    h("div", { class: over > 0 && "columns" },
      h("div", {},
        records.length === 0
          ? empty("Nothing fits", "Every match is larger than the budget.")
          : h("ol", { class: "card rows hits" }, shown.map((each, rank) => hit(each, rank, query))),
        records.length > MOST_SHOWN && h("p", { class: "quiet" }, `The first ${MOST_SHOWN} are listed.`)),
      over > 0 && leftOut(result, count)),
  ];
}

function spending(records, budget, over) {
  const spent = records.reduce((sum, record) => sum + record.tokens, 0);
  const segment = (record, rank) =>
    h("span", {
      class: record.type,
      style: { width: `${(100 * record.tokens) / budget}%` },
      title: `${nameOf(record)}: ${counted(record.tokens, "token")}`,
    }, record.tokens / budget > 0.04 && rank + 1);
  return h("section", { class: "spending", "aria-label": "Budget" },
    h("p", { role: "status" },
      h("strong", {}, `${number(spent)} of ${counted(budget, "token")}`),
      ` spent on ${counted(records.length, "record")}`,
      over && `, ${over} left out`),
    h("div", { class: "bar", "aria-hidden": "true" }, records.map(segment)));
}

const hit = (record, rank, query) =>
  h("li", {},
    h("span", { class: `rank ${record.type}`, "aria-hidden": "true" }, rank + 1),
    h("div", {},
      h("div", { class: "line" },
        h("h2", {}, recordLink(record)),
        badges(record),
        h("span", { class: "figure" }, counted(record.tokens, "token"))),
      h("p", { dir: "auto" }, excerpt(record.summary || record.content)),
      record.score && why(record.score, query)));

function why(score, query) {
  const part = (value, ...reason) => h("li", {}, reason, " ", h("b", {}, value));
  const added = (value, ...reason) => value > 0 && part(`+${decimal(value)}`, reason);
  const times = (value, reason) => decimal(value) !== "1.00" && part(`×${decimal(value)}`, reason);
  const matched = (query || []).filter(([, terms]) => terms.some((term) => score.terms.includes(term)));
  const words = matched.map(([word]) => [" ", h("mark", {}, word)]);
  // A record scores by its own match or by a link, whichever is higher.
  const byLink = score.link > (score.text + score.vector + score.context + score.date) * score.label;
  return h("ul", { class: "why", "aria-label": "Why it was chosen" },
    h("li", { class: "total" }, "Score ", h("b", {}, decimal(score.total))),
    byLink
      ? added(score.link, "reached through ", idLink(score.via))
      : [
          added(score.text, words.length > 0 ? ["matches", words] : "related words"),
          added(score.vector, "close in meaning"),
          added(score.context, "written beside a match"),
          added(score.date, "written at that time"),
          times(score.label, "its speaker is named"),
        ],
    score.changed_by && h("li", {}, "may be changed by ", idLink(score.changed_by)),
    times(score.files, "mentions a file in use"),
    query ? times(score.weight, "weight") : part(decimal(score.weight), "importance and salience"));
}

const leftOut = ({ left_out: best, left_out_count: over }, count) =>
  h("aside", { "aria-label": "Left out" },
    h("h2", {}, "Left out"),
    h("p", { class: "quiet" }, "Relevant, but over the budget."),
    h("ul", { class: "rows" }, best.map((record) =>
      h("li", {},
        h("div", { class: "line tight" },
          recordLink(record),
          h("span", { class: "figure" }, counted(record.tokens, "token"))),
        h("p", { class: "quiet", dir: "auto" }, excerpt(record.summary, 100))))),
    over > best.length && h("p", { class: "quiet" }, `And ${count(over - best.length)} more.`));
