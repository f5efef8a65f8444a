import { action, batch } from "../actions.js";
import { ask, find, may } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, number } from "../format.js";
import { empty, idLink, region, top } from "../parts.js";
import { href, refresh } from "../route.js";
import { selectable } from "../selection.js";
import { comparison } from "./compare.js";

const KINDS = {
  secret: "Secret",
  unreadable: "Unreadable",
  contradiction: "Contradiction",
  duplicate: "Duplicate",
  "dangling-link": "Dangling link",
  "missing-file": "Missing file",
  expired: "Expired",
  oversized: "Oversized",
  unused: "Unused",
};
const RETIRING = ["archive", "delete", "supersede"];
// In the order in which several are carried out: text is mended before it is put away.
const MENDS = {
  mask: "Mask",
  relink: "Mend link",
  replace: "Change path",
  split: "Split",
  supersede: "Supersede",
  archive: "Archive",
  delete: "Delete",
};
const turnOf = (mend) => Object.keys(MENDS).indexOf(mend.action);

/** To examine a store takes a while, so choosing a kind and mending work on the list as it was read. */
export async function tidy({ kind = "" }, signal) {
  let findings = await ask("findings", {}, signal);
  const view = h("div", { class: "stack" });
  const ofKind = (wanted) => findings.filter((each) => !wanted || each.kind === wanted);

  function chip([wanted, label]) {
    const onclick = () => {
      history.replaceState(null, "", href("tidy", { kind: (kind = wanted) }));
      show().querySelector("[aria-pressed=true]").focus();
    };
    return (ofKind(wanted).length > 0 || wanted === kind) &&
      h("button", { onclick, "aria-pressed": String(wanted === kind) }, label, h("b", {}, number(ofKind(wanted).length)));
  }

  function mend(chosen) {
    const mends = chosen.map((each) => each.mend).sort((a, b) => turnOf(a) - turnOf(b));
    const retired = new Set(mends.filter((each) => RETIRING.includes(each.action)).map((each) => each.id));
    return batch(mends, "Mended", "finding", () => {
      if (signal.aborted || findings.some((each) => !chosen.includes(each) && each.ids.some((id) => retired.has(id)))) {
        return refresh();
      }
      const place = Math.min(...chosen.map((each) => ofKind(kind).indexOf(each)));
      findings = findings.filter((each) => !chosen.includes(each));
      (show().querySelectorAll(".choices > li")[place]?.querySelector("a") ?? view.querySelector("h1")).focus();
    });
  }

  const show = () => fill(view,
    top("Tidy", `${counted(findings.length, "finding")}. Nothing changes until you ask.`),
    findings.length > 0 && h("div", { class: "line chips" }, [["", "All"], ...Object.entries(KINDS)].map(chip)),
    ofKind(kind).length === 0
      ? empty("Nothing needs you", "Duplicates, contradictions, dangling links and the like appear here.")
      : selectable(ofKind(kind), {
          draw: (each) => finding(each, mend, signal),
          name: (each) => may("write") && each.mend && `${KINDS[each.kind]} ${each.mend.id}`,
          buttons: (chosen) => action("Mend selected", () => mend(chosen()), { class: "primary" }),
        }));
  return show();
}

const finding = (each, mend, signal) => [
  h("div", { class: "line tight" },
    h("div", { class: "line" },
      each.ids.length > 0 && h("strong", {}, idLink(each.ids[0])),
      h("span", { class: "badge" }, KINDS[each.kind])),
    may("write") && each.mend && action(MENDS[each.mend.action], () => mend([each]))),
  h("p", { dir: "auto" }, each.reason),
  h("p", { class: "quiet", dir: "auto" }, each.advice),
  each.ids.length === 2 && sideBySide(each.ids, signal),
];

function sideBySide(ids, signal) {
  const both = h("div");
  const show = region(both, signal);
  const load = async (signal) => {
    const [one, other] = await Promise.all(ids.map((id) => find(id, signal)));
    return one && other ? comparison("This record", one, "The other", other) : "One of them has been deleted.";
  };
  return h("details", { ontoggle: (event) => event.target.open && show(load) },
    h("summary", {}, "Compare"), both, h("p", {}, "Open ", idLink(ids[1])));
}
