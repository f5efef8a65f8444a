import { call } from "../api.js";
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
  const nodes = nodesOf(all);
  const shown = neighbourhood(nodes, id);
  const dangling = all.filter((link) => !link.target).length;
  const about = `${counted(all.length, "link")}, ${number(dangling)} dangling.`;
  return [
    top(id ? `Links of ${id}` : "Links", about, id && h("a", { class: "button", href: href("links") }, "All links")),
    (isPartial || shown.length < nodes.length) &&
      h("p", { class: "alert" },
        isPartial && "The store has more links than were read. ",
        `${number(shown.length)} of ${counted(nodes.length, "name")} are shown, from the best connected outwards. `,
        "A record's own page lists its links."),
    all.length === 0
      ? empty("No links yet", "Write [[name]] in a record to link it to another.")
      : [graph(shown, id), h("h2", {}, "As a list"), table(shown)],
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

export const danglingLink = (name) =>
  h("a", { class: "dangling", href: href("new", { id: name }) }, h("bdi", {}, name), " (missing)");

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
  const sources = nodes.filter((node) => node.targets.size > 0);
  const target = (node) => h("li", {}, node.dangles ? danglingLink(node.name) : idLink(node.name));
  return h("table", { class: "card" },
    h("thead", {}, h("tr", {}, ["Record", "Links to"].map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", {}, sources.toSorted((a, b) => a.name.localeCompare(b.name)).map((node) =>
      h("tr", {},
        h("th", { scope: "row" }, idLink(node.name)),
        h("td", {}, h("ul", { class: "inline" }, [...node.targets].map(target)))))));
}
