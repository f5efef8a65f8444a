import { ask, call, can, lookAt, server } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { facts, top } from "../parts.js";
import { href } from "../route.js";

const MOUNT = "mount ";

export async function stores(params, signal) {
  const [status, projects] = await Promise.all([
    can("details") ? call("get_status", {}, signal) : { places: [], warnings: [] },
    ask("projects", {}, signal),
  ]);
  const mounts = status.places.filter(({ role }) => role.startsWith(MOUNT));
  const places = status.places.filter((place) => !mounts.includes(place));
  const names = new Set([server.startedFor, server.caller.project, ...projects.map(({ name }) => name)]);
  const counts = new Map(projects.map(({ name, records }) => [name, records]));
  return [
    top("Projects and stores", "Whose records these are, and where they are kept."),
    status.warnings.map((warning) => h("p", { class: "alert" }, warning)),
    section("Projects", [...names].map((name) =>
      h("li", { class: "line" },
        h("strong", {}, h("bdi", {}, name)),
        h("span", { class: "figure" }, `${counted(counts.get(name) ?? 0, "record")} of its own`),
        name === server.caller.project
          ? h("span", { class: "badge project" }, "shown now")
          : h("button", { "aria-label": `Show ${name}`, onclick: () => lookAt(name) }, "Show")))),
    mounts.length > 0 && section("Mounts", mounts.map(({ role, location }) => {
      const mount = role.slice(MOUNT.length);
      return h("li", { class: "line" },
        // History is searched, but never listed.
        h("strong", {}, h("a", { href: mount === "history" ? href("search") : href("records", { mount }) }, mount)),
        h("bdi", { class: "figure" }, location));
    })),
    h("section", {},
      h("h2", {}, "Store"),
      facts([["Kind", status.provider], ...places.map(({ role, location }) => [role, h("bdi", {}, location)])])),
  ];
}

const section = (title, rows) =>
  h("section", { "aria-label": title }, h("h2", {}, title), h("ul", { class: "card rows" }, rows));
