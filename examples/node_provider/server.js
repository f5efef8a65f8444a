// The wire: loads the contract, and turns a Refusal into a gRPC status with details.

import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";
import { calls, Refusal } from "./provider.js";

const PACKAGE = "pluggableharness.memory.v1";
const contract = loader.loadSync("pluggableharness/memory/v1/memory.proto", {
  includeDirs: [fileURLToPath(new URL("../../proto", import.meta.url))],
  enums: String,
  longs: Number,
  defaults: true,
});

// google.rpc.Status, as the specification lays it out under Errors.
const Status = loader.fromJSON({
  nested: {
    Any: { fields: { typeUrl: { type: "string", id: 1 }, value: { type: "bytes", id: 2 } } },
    Status: {
      fields: {
        code: { type: "int32", id: 1 },
        message: { type: "string", id: 2 },
        details: { rule: "repeated", type: "Any", id: 3 },
      },
    },
  },
}).Status;

const CODES = {
  not_found: grpc.status.NOT_FOUND,
  invalid_type: grpc.status.INVALID_ARGUMENT,
  invalid_scope: grpc.status.INVALID_ARGUMENT,
  ratification_unsupported: grpc.status.FAILED_PRECONDITION,
  unknown: grpc.status.INVALID_ARGUMENT,
};

function statusOf(error) {
  // Left alone, an exception would be UNKNOWN, which no call may answer (ERR-04).
  if (!(error instanceof Refusal)) {
    console.error(error);
    return { code: grpc.status.INTERNAL, details: "the provider failed" };
  }
  const { category, message } = error;
  const code = CODES[category];
  const detail = {
    typeUrl: `type.googleapis.com/${PACKAGE}.MemoryError`,
    value: contract[`${PACKAGE}.MemoryError`].serialize({
      category: `MEMORY_ERROR_CATEGORY_${category.toUpperCase()}`,
      message,
    }),
  };
  const metadata = new grpc.Metadata();
  metadata.set("grpc-status-details-bin", Status.serialize({ code, message, details: [detail] }));
  return { code, details: message, metadata };
}

const unary = (call) => (received, answer) => {
  try {
    answer(null, call(received.request));
  } catch (error) {
    answer(statusOf(error));
  }
};

const server = new grpc.Server();
server.addService(
  contract[`${PACKAGE}.MemoryService`],
  Object.fromEntries(Object.entries(calls).map(([name, call]) => [name, unary(call)])),
);
const address = `127.0.0.1:${process.env.PORT ?? 50051}`;
server.bindAsync(address, grpc.ServerCredentials.createInsecure(), (error) => {
  if (error) throw error;
  console.error(`listening on ${address}`);
});
