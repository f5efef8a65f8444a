// Draws linked names. Each has a cell of a grid to itself, so labels never overlap.

import { h, svg } from "../dom.js";
import { href } from "../route.js";

const CELL = { width: 164, height: 66 };
const BOX = { width: 136, height: 36, padding: 6, line: 14 };
const FONT = "12px system-ui, sans-serif";
const MOST_COLUMNS = 6;
const MOST_EDGES = 600;
const SWAPS_A_NODE = 1500;

export function graph(nodes, centre) {
  const places = layOut(nodes);
  const pairs = nodes.flatMap((from) =>
    [...from.targets].filter((to) => to !== from && places.has(to)).map((to) => [from, to]));
  const edges = pairs.slice(0, MOST_EDGES).map(([from, to]) => ({
    ends: [from, to],
    element: svg("path", {
      class: to.dangles ? "edge dangling" : "edge",
      d: arc(places.get(from), places.get(to)),
      "marker-end": "url(#arrow)",
    }),
  }));

  const light = (lit) => {
    picture.classList.toggle("lit", Boolean(lit));
    for (const { ends, element } of edges) element.classList.toggle("near", ends.includes(lit));
    nodes.forEach((node, i) => boxes[i].classList.toggle("near", node === lit || node.near.has(lit)));
  };
  const ruler = Object.assign(h("canvas").getContext("2d"), { font: FONT });
  const boxes = nodes.map((node) => {
    const { x, y } = places.get(node);
    return svg("a", {
      class: `node ${node.dangles ? "dangling" : node.name === centre ? "centre" : ""}`,
      href: href(node.dangles ? "new" : "record", { id: node.name }),
      tabindex: -1, // The list under the graph serves the keyboard.
      onpointerenter: () => light(node),
      onpointerleave: () => light(null),
    },
      svg("title", {}, node.name, node.dangles && " (missing)"),
      svg("rect", { x: x - BOX.width / 2, y: y - BOX.height / 2, width: BOX.width, height: BOX.height, rx: 7 }),
      linesOf(node.name, ruler).map((line, index, { length }) =>
        svg("text", { x, y: y + (index - (length - 1) / 2) * BOX.line, style: { font: FONT } }, line)));
  });

  const [left, width] = extent([...places.values()].map((place) => place.x), CELL.width);
  const [top, height] = extent([...places.values()].map((place) => place.y), CELL.height);
  const picture = svg("svg", { viewBox: `${left} ${top} ${width} ${height}`, width, height, "aria-hidden": "true" },
    svg("marker", { id: "arrow", refX: 7, refY: 3.5, markerWidth: 7, markerHeight: 7, orient: "auto", markerUnits: "userSpaceOnUse" },
      svg("path", { d: "M0 0L7 3.5L0 7z" })),
    edges.map((edge) => edge.element),
    boxes);
  return h("figure", { class: "card graph" },
    h("div", { tabindex: 0, role: "img", "aria-label": "The links as a graph. The same links follow as a list." }, picture),
    h("figcaption", { class: "quiet" },
      "A dashed name is linked to, but no record has it.",
      pairs.length > MOST_EDGES && ` Only ${MOST_EDGES} links are drawn.`));
}

const extent = (values, cell) => [Math.min(...values) - cell / 2, Math.max(...values) - Math.min(...values) + cell];

/** Anneals: swaps the contents of cells to shorten the edges. The same links give the same picture. */
function layOut(nodes) {
  const columns = Math.min(MOST_COLUMNS, Math.ceil(Math.sqrt(nodes.length)) + 1);
  const rowHeight = CELL.height * (nodes.length > 30 ? 1 : 1.4);
  const cells = Array.from({ length: Math.ceil((nodes.length * 1.15) / columns) * columns }, (_, index) => {
    const row = Math.floor(index / columns);
    return { x: ((index % columns) + (row % 2) / 2) * CELL.width, y: row * rowHeight, node: nodes[index] };
  });
  const places = new Map(nodes.map((node, index) => [node, cells[index]]));
  const near = new Map(nodes.map((node) => [node, [...node.near].filter((n) => places.has(n)).slice(0, 12)]));
  const strain = (cell) =>
    (near.get(cell.node) ?? []).reduce((sum, other) => {
      const { x, y } = places.get(other);
      return sum + ((x - cell.x) / CELL.width) ** 2 + ((y - cell.y) / rowHeight / 1.5) ** 2;
    }, 0);
  const swap = (a, b) => {
    [a.node, b.node] = [b.node, a.node];
    for (const cell of [a, b]) if (cell.node) places.set(cell.node, cell);
  };

  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const anyCell = () => cells[Math.floor(random() * cells.length)];
  const swaps = SWAPS_A_NODE * nodes.length;
  for (let step = 0; step < swaps; step++) {
    const heat = 10 * 0.005 ** (step / swaps);
    const [a, b] = [anyCell(), anyCell()];
    const before = strain(a) + strain(b);
    swap(a, b);
    if (strain(a) + strain(b) - before > -heat * Math.log(random())) swap(a, b);
  }
  return places;
}

/** From one box's rim to the other's. It bends, so that links in both directions stay apart. */
function arc(from, to) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const bend = { x: from.x + dx / 2 - dy * 0.08, y: from.y + dy / 2 + dx * 0.08 };
  const rim = ({ x, y }) => {
    const share = Math.min((BOX.width / 2 + 1) / Math.abs(bend.x - x), (BOX.height / 2 + 1) / Math.abs(bend.y - y));
    return `${x + (bend.x - x) * share} ${y + (bend.y - y) * share}`;
  };
  return `M${rim(from)}Q${bend.x} ${bend.y} ${rim(to)}`;
}

const fits = (text, ruler) => ruler.measureText(text).width <= BOX.width - 2 * BOX.padding;

function linesOf(name, ruler) {
  const words = name.split(/(?<=[-_ ])/);
  if (fits(name, ruler) || words.length === 1) return [fitted(name, ruler)];
  let cut = 1;
  while (fits(words.slice(0, cut + 1).join(""), ruler)) cut++;
  return [words.slice(0, cut), words.slice(cut)].map((line) => fitted(line.join(""), ruler));
}

/** Shortened in the middle, because names often differ only at the end. */
function fitted(name, ruler) {
  const characters = [...name];
  let text = name;
  for (let kept = Math.min(characters.length - 1, 40); kept > 1 && !fits(text, ruler); kept--) {
    const tail = Math.ceil(kept / 4);
    text = `${characters.slice(0, kept - tail).join("")}…${characters.slice(-tail).join("")}`;
  }
  return text;
}
