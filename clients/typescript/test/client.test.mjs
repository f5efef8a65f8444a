// Runs against the server at MEMP_URL, with MEMP_TOKEN. tests/server/http/test_clients.py starts one.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import test from "node:test";

import { Memory, MemoryError } from "memory-protocol";

const server = { url: `${process.env.MEMP_URL}/`, token: process.env.MEMP_TOKEN };
const open = (project) => new Memory({ ...server, caller: { project } });

test("a record is written, recalled, updated and deleted", async () => {
  const memory = open("shop");
  const content = 'Deploy with "make ship" 🚀';
  const { id, version } = await memory.record({ type: "project", content });
  assert.equal((await memory.recall({ query: "deploy" })).records[0].content, content);
  assert.deepEqual((await open("blog").recall({ query: "deploy" })).records, []);

  const update = { id, content: "Deploy from CI", expected_version: version };
  await memory.update(update);
  await assert.rejects(memory.update(update), { code: "ABORTED", status: 409 });
  await memory.delete(id);
  await assert.rejects(memory.get(id), { category: "not_found", retryable: false });
});

test("lists and exports run over all pages", async () => {
  const records = ["a", "b", "c"].map((id) => ({ id, type: "project", content: id }));
  await open("wiki").call("import_records", { records });
  const listed = [];
  for await (const record of open("wiki").list({ page_size: 2 })) listed.push(record.id);
  assert.deepEqual(listed, ["a", "b", "c"]);

  const exported = [];
  for await (const page of open("blog").pages("export_records", {})) exported.push(...page.records);
  assert.equal(exported.length, 3);
  assert.ok((await open("wiki").call("get_capabilities")).extensions.includes("search"));
});

test("a wrong token is refused", async () => {
  const error = await new Memory({ ...server, token: "wrong" }).recall().catch((error) => error);
  assert.ok(error instanceof MemoryError);
  assert.equal(error.status, 401);
});

test("a proxy's error page, silence and a dropped connection are retryable", async (t) => {
  const proxy = createServer((request, response) => {
    if (request.url === "/v1/recall") response.writeHead(502).end("<h1>Bad Gateway</h1>");
    if (request.url === "/v1/delete_record") request.socket.destroy();
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close().closeAllConnections());
  const url = `http://127.0.0.1:${proxy.address().port}`;
  const unavailable = { category: "source_unavailable", retryable: true };

  await assert.rejects(new Memory({ url }).recall(), { ...unavailable, status: 502 });
  await assert.rejects(new Memory({ url }).delete("a"), { ...unavailable, status: 0 });
  await assert.rejects(new Memory({ url, timeoutMs: 50 }).get("a"), { code: "DEADLINE_EXCEEDED" });
});
