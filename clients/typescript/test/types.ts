// Compiled and never run: each marked line must fail to compile.
import { Memory } from "memory-protocol";

const memory = new Memory();
const tokens: number = (await memory.recall({ types: ["user"] })).records[0].tokens;
const examined: number = (await memory.call("sleep")).examined;

// @ts-expect-error
memory.record({ type: "diary", content: "no such type" });
// @ts-expect-error
memory.recall({ qury: "no such field" });
// @ts-expect-error
memory.call("get_record");
// @ts-expect-error
memory.pages("recall", {});
