// Calls to the HTTP API, as the caller that `memp ui` was started for.

import { secret } from "./secret.js";

const ROLES = ["read", "write", "review"];

export const server = { caller: null, startedFor: "", namespace: "", role: "read", capabilities: null };

export const can = (extension) => server.capabilities.extensions.includes(extension);
export const may = (role) => ROLES.indexOf(server.role) >= ROLES.indexOf(role);
export const canUndo = () => can("history") && may("review");

export async function connect() {
  Object.assign(server, await send("context.json"));
  server.startedFor = server.caller.project;
  const project = new URLSearchParams(location.search).get("project");
  if (project) server.caller = { project, writer: server.caller.writer };
  server.capabilities = await post("v1/get_capabilities", {});
}

/** Loads the page anew, so that no notice, Undo or draft carries over to the other project. */
export function lookAt(project) {
  const query = project === server.startedFor ? "" : `?${new URLSearchParams({ project })}`;
  location.assign(`${location.pathname}${query}#/records`);
}

export const call = (operation, fields = {}, signal = null) =>
  post(`v1/${operation}`, { ...fields, caller: server.caller }, signal);

/** A question that only this page's own server answers. */
export const ask = (question, fields = {}, signal = null) =>
  post(`page/${question}`, { ...fields, caller: server.caller }, signal);

/** The record with this id, or null. */
export async function find(id, signal = null, as_link = false) {
  try {
    return await call("get_record", { id, as_link }, signal);
  } catch (error) {
    if (error.code === "NOT_FOUND") return null;
    throw error;
  }
}

const post = (path, fields, signal) =>
  send(path, {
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
