import { action, tell, tellWithUndo } from "../actions.js";
import { ask, call, can, find, may, server } from "../api.js";
import { fill, h } from "../dom.js";
import { dropDraft, keepDraft, readDraft } from "../drafts.js";
import { nameOf } from "../format.js";
import { empty, failure, field, heading, select, top } from "../parts.js";
import { go } from "../route.js";
import { comparison } from "./compare.js";

const readOnly = (title) => [heading(title), empty("This token may only read", "To write takes the write role.")];

export async function create({ id = "" }, signal) {
  if (!may("write")) return readOnly("New record");
  const name = `new/${id}`;
  const draft = readDraft(name) ?? { typed: { type: "project" }, key: crypto.randomUUID() };
  const { types, scopes } = server.capabilities;
  const scope = select({ name: "scope" }, ["", ...scopes], draft.typed.scope);
  scope.options[0].textContent = "usual for the type";
  const choices = h("div", { class: "controls" },
    field("Type", select({ name: "type" }, types, draft.typed.type)),
    field("Scope", scope));
  const save = (typed) => record({ id, type: typed.type, scope: typed.scope || null }, typed, draft);
  return [
    top("New record", id ? `Its id will be ${id}.` : "One fact to a record recalls best."),
    editor({ name, draft, signal, choices, save, leave: () => go("records") }),
  ];
}

export async function edit({ id = "" }, signal) {
  if (!may("write")) return readOnly("Edit");
  const name = `edit/${id}`;
  const base = readDraft(name)?.base ?? (await find(id, signal));
  if (!base) return [heading("Edit"), empty("There is no such record", "It may have been deleted.")];
  const draft = readDraft(name) ?? { base, typed: asTyped(base), key: crypto.randomUUID() };

  /** Only the fields that were changed here replace those of `onto`. */
  const merged = (typed, onto) => {
    const [before, mine] = [asTyped(base), asFields(typed)];
    const pick = (key) => [key, typed[key] === before[key] ? onto[key] : mine[key]];
    return Object.fromEntries(Object.keys(mine).map(pick));
  };
  const save = (typed, onto = base) =>
    call("update_record", {
      id,
      ...merged(typed, onto),
      expected_version: can("safe_writes") ? onto.version : "",
      undoable: can("history"),
    });

  async function resolve(typed, submit) {
    const theirs = await find(id);
    if (!theirs) {
      const again = (typed) => record({ id, type: base.type, scope: base.scope }, typed, draft);
      return h("div", { class: "alert", role: "alert" },
        h("p", {}, "This record was deleted while you were editing. Your text is still here."),
        action("Save as a new record", () => submit(again)));
    }
    return [
      h("div", { class: "alert", role: "alert" },
        h("p", {}, "This record changed while you were editing. Your text is still here."),
        action("Save mine over it", () => submit((typed) => save(typed, theirs)))),
      comparison("Saved meanwhile", theirs, "Yours", { ...theirs, ...merged(typed, theirs) }),
    ];
  }

  return [
    top("Edit", nameOf(base)),
    editor({ name, draft, signal, save, resolve, leave: () => go("record", { id }) }),
  ];
}

const record = (fields, typed, draft) =>
  call("record", {
    ...fields,
    ...asFields(typed),
    idempotency_key: can("safe_writes") ? draft.key : "",
    undoable: can("history"),
  });

/** A record's text as form controls give it back: they change line endings. */
const asTyped = ({ title, summary, tags, content }) => ({
  title: title.replace(/[\r\n]+/g, " "),
  summary: summary.replace(/[\r\n]+/g, " "),
  tags: tags.join(", ").replace(/[\r\n]+/g, " "),
  content: content.replace(/\r\n?/g, "\n"),
});

const asFields = ({ title, summary, tags, content }) => ({
  title,
  content,
  ...(can("details") && { summary, tags: tags.split(",").map((tag) => tag.trim()).filter(Boolean) }),
});

function editor({ name, draft, signal, choices, save, resolve, leave }) {
  const problem = h("div", { tabindex: -1 });
  const text = (key, more) => h("input", { name: key, value: draft.typed[key], dir: "auto", ...more });
  const discard = () => {
    if (readDraft(name) && !confirm("Discard what you typed?")) return;
    dropDraft(name);
    leave();
  };
  const form = h("form", { class: "card editor", autocomplete: "off" },
    readDraft(name) && h("p", { class: "quiet" }, "This is your unsaved draft."),
    field("Title", text("title", { "data-focus": true })),
    field("Content", h("textarea", { name: "content", rows: 11, required: true, dir: "auto" },
      draft.typed.content)),
    can("details") && [field("Summary", text("summary")), field("Tags, with commas between", text("tags"))],
    choices,
    problem,
    h("div", { class: "actions" },
      h("button", { class: "primary" }, "Save"),
      h("button", { type: "button", onclick: discard }, "Cancel"),
      h("span", { class: "figure" }, "[[name]] links to a record. Ctrl+Enter saves.")));

  const read = () => Object.fromEntries([...form.querySelectorAll("[name]")].map((c) => [c.name, c.value]));
  let saving = false;
  const lock = (locked) => {
    saving = locked; // Text typed during a save would be dropped with the draft.
    for (const control of form.querySelectorAll("input, textarea")) control.readOnly = locked;
  };

  async function submit(write) {
    if (saving) return;
    lock(true);
    try {
      const typed = read();
      if (!typed.content.trim()) throw new Error("The content is empty. To remove a record, delete it.");
      const { kind: secret } = await ask("secret", { text: Object.values(typed).join("\n") });
      const { id, status } = await write(typed);
      dropDraft(name);
      if (!signal.aborted) go("record", { id });
      const saved = status === "pending" ? "Saved, and waiting for review." : "Saved.";
      await tellWithUndo(secret ? `${saved} It holds what looks like ${secret}, which a model may see.` : saved, id);
    } catch (error) {
      if (signal.aborted) return tell(`Not saved, but your draft is kept: ${error.message}`);
      const overtaken = resolve && ["ABORTED", "NOT_FOUND"].includes(error.code);
      fill(problem, overtaken ? await resolve(read(), submit).catch(failure) : failure(error)).focus();
      lock(false);
    }
  }

  form.addEventListener("input", () => {
    draft.key = crypto.randomUUID(); // Retrying the same text stores one record; new text is new.
    keepDraft(name, { ...draft, typed: read() });
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(save);
  });
  return form;
}
