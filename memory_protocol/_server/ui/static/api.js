// Calls to the HTTP API, as the caller that `memp ui` was started for.

import { secret } from "./secret.js";

export const server = { caller: null, namespace: "", capabilities: null };

export const can = (extension) => server.capabilities.extensions.includes(extension);

export async function connect() {
  Object.assign(server, await send("context.json"));
  server.capabilities = await post("get_capabilities", {});
}

export const call = (operation, fields = {}, signal = null) =>
  post(operation, { ...fields, caller: server.caller }, signal);

/** The record with this id, or null. */
export async function find(id, signal = null, as_link = false) {
  try {
    return await call("get_record", { id, as_link }, signal);
  } catch (error) {
    if (error.code === "NOT_FOUND") return null;
    throw error;
  }
}

const post = (operation, fields, signal) =>
  send(`v1/${operation}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(fields),
    signal,
  });

async function send(path, options = {}) {
  let response, body;
  try {
    response = await fetch(`/${secret()}/${path}`, options);
    body = await response.json();
  } catch {
    options.signal?.throwIfAborted();
    throw new Error("The server did not answer. Is memp ui still running?");
  }
  if (!response.ok) throw Object.assign(new Error(body.message), { code: body.code });
  return body;
}
