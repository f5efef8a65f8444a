// Written by `memp install opencode`, which replaces it. It turns opencode's events into hook events.
import { execFile } from "node:child_process";

const HOOK = ["memp", "hook"];

export const Memp = async ({ client, directory }) => {
  const captures = HOOK.includes("--capture");
  const standing = new Set(); // The sessions that have had their standing memory.
  const compacted = new Set();
  const subagents = new Set();
  const summaries = new Set();
  const answers = new Map();

  // Resolves to the text for the model. Whatever goes wrong, the turn goes on.
  const hook = (hook_event_name, session_id, fields) =>
    new Promise((resolve) => {
      const child = execFile(HOOK[0], HOOK.slice(1), { cwd: directory, timeout: 10000 }, (_, output) => {
        try {
          const { hookSpecificOutput, systemMessage: message } = JSON.parse(output);
          resolve(hookSpecificOutput?.additionalContext);
          if (message) client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {});
        } catch {
          resolve();
        }
      });
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ hook_event_name, session_id, cwd: directory, ...fields }));
    });

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const texts = [];
      if (!standing.has(sessionID)) {
        standing.add(sessionID);
        const source = compacted.delete(sessionID) ? "compact" : "resume";
        texts.push(await hook(subagents.has(sessionID) ? "SubagentStart" : "SessionStart", sessionID, { source }));
      }
      if (!subagents.has(sessionID)) {
        const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
        texts.push(await hook("UserPromptSubmit", sessionID, { prompt: typed.map((part) => part.text).join("\n") }));
      }
      const text = texts.filter(Boolean).join("\n");
      // Parts are sorted by id, so this one comes last.
      const id = `${parts.at(-1)?.id ?? "prt_"}memp`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    "experimental.text.complete": async ({ sessionID, messageID }, { text }) => {
      if (!captures || subagents.has(sessionID)) return;
      if (summaries.delete(messageID)) hook("PostCompact", sessionID, { compact_summary: text });
      else answers.set(sessionID, text);
    },

    "tool.execute.before": async ({ sessionID }) => {
      answers.delete(sessionID); // What was said before a tool call is not the answer.
    },

    event: async ({ event: { type, properties } }) => {
      const { sessionID, info } = properties;
      if (type === "session.created" && info.parentID) subagents.add(info.id);
      if (type === "message.updated" && info.summary === true && !info.finish) summaries.add(info.id);
      if (type === "session.compacted") {
        standing.delete(sessionID);
        compacted.add(sessionID);
      }
      if (type === "session.idle" && answers.has(sessionID)) {
        hook("Stop", sessionID, { last_assistant_message: answers.get(sessionID) });
        answers.delete(sessionID);
      }
    },
  };
};
