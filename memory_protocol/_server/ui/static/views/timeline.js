import { call, find } from "../api.js";
import { h } from "../dom.js";
import { counted, day, time } from "../format.js";
import { empty, field, region, top } from "../parts.js";
import { go, href } from "../route.js";
import { summary } from "./records.js";

const PAGE_SIZE = 20;

export async function timeline({ q, until }, signal) {
  const { markers } = await call("timeline", { query: q, until, limit: PAGE_SIZE }, signal);
  const onsubmit = (event) => {
    event.preventDefault();
    go("timeline", Object.fromEntries(new FormData(event.target)));
  };
  const query = h("input", { name: "q", type: "search", value: q, placeholder: "A subject or a date" });
  return [
    top("Timeline", `Bursts of related records, ${q ? "the best match" : "the newest"} first.`,
      h("form", { class: "controls", role: "search", onsubmit },
        field("Find a moment", query),
        h("button", {}, "Find"))),
    markers.length > 0
      ? h("ol", { class: "timeline" }, markers.map((each, index) => marker(each, index === 0, signal)))
      : empty(q ? "No moment matches" : "No bursts here",
          "A burst is two or more records on one subject, written close together."),
    !q && markers.length === PAGE_SIZE &&
      h("a", { class: "button more", href: href("timeline", { until: markers.at(-1).start }) }, "Earlier"),
  ];
}

function marker({ label, start, end, record_ids: ids }, open, signal) {
  const members = h("div");
  const show = region(members, signal);
  const load = async (signal) => {
    const records = await Promise.all(ids.map((id) => find(id, signal)));
    return h("ul", { class: "rows" }, records.filter(Boolean).map((record) => h("li", {}, summary(record))));
  };
  return h("li", {},
    h("time", { datetime: start },
      h("strong", {}, day(start)),
      h("span", { class: "quiet" }, time(start), time(end) !== time(start) && ` – ${time(end)}`)),
    h("details", { class: "card", open, ontoggle: (event) => event.target.open && show(load) },
      h("summary", {}, h("bdi", {}, label), " ", h("span", { class: "figure" }, counted(ids.length, "record"))),
      members));
}
