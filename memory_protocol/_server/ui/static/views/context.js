import { call, can, server } from "../api.js";
import { h } from "../dom.js";
import { counted, number } from "../format.js";
import { empty, facts, field, idLink, liveForm, top } from "../parts.js";

const EXTENTS = { whole: "Whole", part: "In part", pointer: "Only named" };

export async function context(params, signal) {
  const usual = server.capabilities.default_token_budget;
  const controls = [
    field("Prompt", h("input", {
      name: "q", type: "search", value: params.q, autocomplete: "off", "data-focus": true,
      placeholder: "Empty is the start of a conversation",
    }), { class: "grow" }),
    field("Budget in tokens", h("input", {
      name: "budget", type: "number", min: 1, max: 1e9, value: params.budget, placeholder: usual,
    })),
    can("search") && h("label", { class: "check" },
      h("input", { name: "strict", type: "checkbox", checked: Boolean(params.strict) }),
      "Only strong matches, as the hook sends"),
  ];
  const load = async ({ q = "", budget, strict }, signal) => {
    const token_budget = Number(budget) || usual;
    return outcome(await call("context", { query: q, token_budget, strict: Boolean(strict) }, signal), token_budget);
  };
  return [top("Context", "The exact text that a prompt would get."), liveForm("context", params, controls, load, signal)];
}

function outcome({ text, tokens, notes }, budget) {
  if (!text) return empty("Nothing would be added", "No record matches well enough, or none fits the budget.");
  const shownAs = (extent) => notes.filter((note) => note.shown === extent).map(({ id }) => h("div", {}, idLink(id)));
  return h("div", { class: "columns" },
    h("pre", { class: "card", tabindex: 0, role: "region", "aria-label": "The text" }, text),
    h("aside", {},
      h("h2", { role: "status" }, `${number(tokens)} of ${counted(budget, "token")}`),
      facts(Object.entries(EXTENTS).map(([extent, label]) => shownAs(extent).length > 0 && [label, shownAs(extent)]))));
}
