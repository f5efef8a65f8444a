// The core's calls over a Map. None of them awaits, so each is atomic (CON-01, CON-02).

const TYPES = ["USER", "FEEDBACK", "PROJECT", "REFERENCE"].map((name) => `MEMORY_TYPE_${name}`);
const SCOPES = ["SESSION", "PROJECT", "GLOBAL"].map((name) => `MEMORY_SCOPE_${name}`);
const CANONICAL = "RECORD_STATUS_CANONICAL";
const DEFAULT_BUDGET = 2000;
// With these limits a page, and a Recall result, stay within gRPC's 4 MiB.
const MAX_CONTENT_BYTES = 32_000;
const MAX_TITLE_LENGTH = 1000;
const MAX_RECORDS = 100;
const CURSOR = "after:";

const records = new Map();

/** An error of one of the protocol's categories. A bad argument is `unknown`. */
export class Refusal extends Error {
  constructor(category, message) {
    super(message);
    this.category = category;
  }
}

function refuse(category, message) {
  throw new Refusal(category, message);
}

const find = (id) => records.get(id) ?? refuse("not_found", "no record has this id");
const unratified = () => refuse("ratification_unsupported", "no write is held for review");
const timestamp = (ms) => ({ seconds: Math.floor(ms / 1000), nanos: (ms % 1000) * 1e6 });

function textOf(blocks) {
  if (blocks.some((block) => !block.text)) refuse("unknown", "content holds text blocks only");
  return blocks.map((block) => block.text.text).join("");
}

function freeId(...names) {
  const slugs = names.map((name) => name.toLowerCase().match(/[a-z0-9]+/g)?.join("-"));
  const slug = (slugs.find(Boolean) ?? "note").slice(0, 40).replace(/-$/, "");
  let id = slug;
  for (let suffix = 2; records.has(id); suffix++) id = `${slug}-${suffix}`;
  return id;
}

function save(record) {
  const bytes = Buffer.byteLength(record.text);
  if (bytes === 0 || bytes > MAX_CONTENT_BYTES) {
    refuse("unknown", `content must have 1 to ${MAX_CONTENT_BYTES} bytes`);
  }
  if (record.title.length > MAX_TITLE_LENGTH) {
    refuse("unknown", `title is longer than ${MAX_TITLE_LENGTH} characters`);
  }
  records.set(record.id, { ...record, tokens: Math.ceil(bytes / 4) });
  return { result: { id: record.id, status: CANONICAL } };
}

const toMessage = ({ text, created, updated, ...fields }) => ({
  ...fields,
  content: [{ text: { text } }],
  status: CANONICAL,
  createdAt: timestamp(created),
  updatedAt: timestamp(updated),
});

function passing({ typeFilter, scopeFilter }) {
  const passes = (filter, value) => filter.length === 0 || filter.includes(value);
  return [...records.values()].filter(
    (record) => passes(typeFilter, record.type) && passes(scopeFilter, record.scope),
  );
}

// A project record ages four times as fast as the others (RCL-09).
const staleness = (record, now) =>
  (now - record.updated) * (record.type === "MEMORY_TYPE_PROJECT" ? 4 : 1);

export const calls = {
  Describe: () => ({ producer: { name: "node-example", category: "CATEGORY_MEMORY" } }),

  GetCapabilities: () => ({
    capabilities: {
      defaultTokenBudget: DEFAULT_BUDGET,
      supportedTypes: TYPES,
      supportedScopes: SCOPES,
    },
  }),

  Configure: () => ({}),

  Record({ type, scope, id = "", title, content }) {
    if (!TYPES.includes(type)) refuse("invalid_type", `type ${type} is not supported`);
    if (!SCOPES.includes(scope)) refuse("invalid_scope", `scope ${scope} is not supported`);
    const text = textOf(content);
    const now = Date.now();
    id = freeId(id, title, text);
    return save({ id, type, scope, title, text, created: now, updated: now });
  },

  UpdateRecord({ id, title, content }) {
    const old = find(id);
    const updated = Math.max(Date.now(), old.updated + 1);
    return save({ ...old, title: title ?? old.title, text: textOf(content), updated });
  },

  DeleteRecord: ({ id }) => ({ result: { deleted: records.delete(find(id).id) } }),

  GetRecord: ({ id }) => ({ record: toMessage(find(id)) }),

  ListRecords({ statusFilter, pageSize, pageToken, ...filters }) {
    if (pageToken && !pageToken.startsWith(CURSOR)) refuse("unknown", "page_token is not ours");
    if (statusFilter === "RECORD_STATUS_PENDING") return {};
    const rest = passing(filters)
      .filter((record) => record.id > pageToken.slice(CURSOR.length))
      .sort((a, b) => (a.id < b.id ? -1 : 1));
    const page = rest.slice(0, pageSize > 0 ? Math.min(pageSize, MAX_RECORDS) : MAX_RECORDS);
    const nextPageToken = rest.length > page.length ? CURSOR + page.at(-1).id : "";
    return { records: page.map(toMessage), nextPageToken };
  },

  Recall({ tokenBudget, ...filters }) {
    const now = Date.now();
    const ranked = passing(filters).sort((a, b) => staleness(a, now) - staleness(b, now));
    const taken = [];
    let room = tokenBudget > 0 ? tokenBudget : DEFAULT_BUDGET;
    for (const record of ranked) {
      if (record.tokens > room || taken.length === MAX_RECORDS) continue;
      room -= record.tokens;
      taken.push(toMessage(record));
    }
    return { records: taken };
  },

  ApproveRecord: unratified,
  RejectRecord: unratified,
};
