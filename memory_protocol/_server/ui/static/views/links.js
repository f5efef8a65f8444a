import { call, may } from "../api.js";
import { h } from "../dom.js";
import { counted, number } from "../format.js";
import { empty, idLink, top } from "../parts.js";
import { href } from "../route.js";
import { graph } from "./graph.js";

const MOST_NODES = 100;
const MOST_LINKS = 2000;
const MOST_PAGES = 25;

export async function links({ id = "" }, signal) {
  const { links: all, isPartial } = await readLinks(id, signal);
  const dangling = isPartial ? await readDangling(id, signal) : all.filter((link) => !link.target);
  const nodes = nodesOf(all);
  const shown = neighbourhood(nodes, id);
  const about = `${isPartial ? "At least " : ""}${counted(all.length, "link")}, ${number(dangling.length)} dangling.`;
  return [
    top(id ? `Links of ${id}` : "Links", about, id && h("a", { class: "button", href: href("links") }, "All links")),
    (isPartial || shown.length < nodes.length) &&
      h("p", { class: "alert" },
        isPartial && "The store has more links than were read. ",
        `${number(shown.length)} of ${counted(nodes.length, "name")} are shown, from the best connected outwards. `,
        "A record's own page lists its links."),
    all.length === 0
      ? empty("No links yet", "Write [[name]] in a record to link it to another.")
      : [danglingTable(dangling), graph(shown, id), table(shown)],
  ];
}

export async function readLinks(id, signal) {
  const links = [];
  let page_token = "";
  for (let pages = 0; pages < MOST_PAGES && links.length < MOST_LINKS; pages++) {
    const page = await call("list_links", { id, page_token }, signal);
    links.push(...page.links);
    if (!(page_token = page.next_page_token)) break;
  }
  return { links, isPartial: page_token !== "" };
}

async function readDangling(id, signal, page_token = "") {
  const page = await call("list_links", { id, dangling_only: true, page_token }, signal);
  return page.links.concat(page.next_page_token ? await readDangling(id, signal, page.next_page_token) : []);
}

export const danglingLink = (name) =>
  h("a", { class: "dangling", href: may("write") && href("new", { id: name }) }, h("bdi", {}, name), " (missing)");

const danglingTable = (links) =>
  listing("Dangling links", ["Name", "Linked from"],
    [...Map.groupBy(links, (link) => link.name)].map(([name, from]) =>
      [danglingLink(name), from.map((link) => idLink(link.source))]));

function nodesOf(links) {
  const nodes = new Map();
  const node = (name, dangles) => {
    const key = `${dangles}/${name}`;
    if (!nodes.has(key)) nodes.set(key, { name, dangles, targets: new Set(), near: new Set() });
    return nodes.get(key);
  };
  for (const link of links) {
    const [from, to] = [node(link.source, false), node(link.target || link.name, !link.target)];
    from.targets.add(to);
    from.near.add(to);
    to.near.add(from);
  }
  return [...nodes.values()];
}

/** Breadth first from `id` or the best connected, so that what is shown hangs together. */
function neighbourhood(nodes, id) {
  const chosen = new Set();
  const seeds = nodes.toSorted((a, b) => (b.name === id) - (a.name === id) || b.near.size - a.near.size);
  for (const seed of seeds) {
    const queue = new Set([seed]);
    for (const node of queue) {
      if (chosen.size === MOST_NODES) return [...chosen];
      if (chosen.has(node)) continue;
      chosen.add(node);
      for (const next of node.near) queue.add(next);
    }
  }
  return [...chosen];
}

function table(nodes) {
  const rows = nodes.toSorted((a, b) => a.name.localeCompare(b.name)).map((node) =>
    [idLink(node.name), [...node.targets].filter((to) => !to.dangles).map((to) => idLink(to.name))]);
  return listing("As a list", ["Record", "Links to"], rows.filter(([, targets]) => targets.length > 0));
}

const listing = (title, columns, rows) =>
  rows.length > 0 && h("section", { "aria-label": title },
    h("h2", {}, title),
    h("table", { class: "card" },
      h("thead", {}, h("tr", {}, columns.map((name) => h("th", { scope: "col" }, name)))),
      h("tbody", {}, rows.map(([name, others]) =>
        h("tr", {},
          h("th", { scope: "row" }, name),
          h("td", {}, h("ul", { class: "inline" }, others.map((other) => h("li", {}, other)))))))));
