import type { Caller, ErrorCategory, Failure, MemoryRecord, Operations } from "./types.js";

export type * from "./types.js";

export type Operation = keyof Operations;
export type RequestOf<Name extends Operation> = Operations[Name]["request"];
export type ResultOf<Name extends Operation> = Operations[Name]["result"];

type Paged = {
  [Name in Operation]: ResultOf<Name> extends { next_page_token: string } ? Name : never;
}[Operation];
/** The request may be left out when all of its fields may. */
type Arguments<Name extends Operation> =
  {} extends RequestOf<Name> ? [request?: RequestOf<Name>] : [request: RequestOf<Name>];

export interface Options {
  /** By default http://127.0.0.1:7070. */
  url?: string;
  token?: string;
  /** Needed only on a server without tokens; a token picks its own. */
  namespace?: string;
  /** The caller of each request that names none. */
  caller?: Caller;
  /** How long a call may take. By default 60,000. */
  timeoutMs?: number;
}

/** Every failure, whether the server reported it or could not be reached. */
export class MemoryError extends Error implements Failure {
  override readonly name = "MemoryError";
  readonly code: string;
  readonly category: ErrorCategory;
  readonly retryable: boolean;

  /** `status` is the HTTP status, or 0 when no answer came. */
  constructor(failure: Failure, readonly status: number, options?: ErrorOptions) {
    super(failure.message, options);
    this.code = failure.code;
    this.category = failure.category;
    this.retryable = failure.retryable;
  }
}

export class Memory {
  readonly #options: Options;
  readonly #url: string;

  constructor(options: Options = {}) {
    this.#options = options;
    this.#url = new URL(options.url ?? "http://127.0.0.1:7070").href.replace(/\/+$/, "");
  }

  record(request: RequestOf<"record">) {
    return this.call("record", request);
  }

  recall(request: RequestOf<"recall"> = {}) {
    return this.call("recall", request);
  }

  get(id: string) {
    return this.call("get_record", { id });
  }

  update(request: RequestOf<"update_record">) {
    return this.call("update_record", request);
  }

  delete(id: string) {
    return this.call("delete_record", { id });
  }

  /** Every record that matches, however many pages that takes. */
  async *list(request: RequestOf<"list_records"> = {}): AsyncGenerator<MemoryRecord> {
    for await (const page of this.pages("list_records", request)) yield* page.records;
  }

  /** Each page of a paged operation, to the last. */
  async *pages<Name extends Paged>(name: Name, request: RequestOf<Name>) {
    let page_token = request.page_token;
    do {
      const page = (await this.#post(name, { ...request, page_token })) as ResultOf<Name>;
      yield page;
      page_token = page.next_page_token;
    } while (page_token);
  }

  /** Any operation, by name. */
  async call<Name extends Operation>(name: Name, ...[request]: Arguments<Name>) {
    return (await this.#post(name, request ?? {})) as ResultOf<Name>;
  }

  async #post(name: Operation, request: object): Promise<unknown> {
    const { token, timeoutMs = 60_000 } = this.#options;
    const body = JSON.stringify({ ...this.#defaults(name, request), ...request });
    const headers = new Headers({ "Content-Type": "application/json" });
    if (token) headers.set("Authorization", `Bearer ${token.trim()}`);
    const signal = AbortSignal.timeout(timeoutMs);

    let response: Response, text: string;
    try {
      response = await fetch(`${this.#url}/v1/${name}`, { method: "POST", headers, body, signal });
      text = await response.text();
    } catch (cause) {
      const failure = signal.aborted
        ? late(`${name} took over ${timeoutMs} ms; it may still have been done`)
        : unavailable(`cannot reach ${this.#url}`);
      throw new MemoryError(failure, 0, { cause });
    }
    const answer = parsed(text);
    if (response.ok && answer) return answer;
    throw new MemoryError(isFailure(answer) ? answer : foreign(response), response.status);
  }

  #defaults(name: Operation, request: { audit?: boolean }): object {
    const { namespace, caller } = this.#options;
    if (name === "describe" || name === "get_capabilities") return {};
    // An export with no caller is whole, as a backup should be.
    const audit = request.audit ?? name === "export_records";
    return audit ? { namespace } : { namespace, caller };
  }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function isFailure(answer: unknown): answer is Failure {
  return typeof answer === "object" && answer !== null && "category" in answer;
}

function unavailable(message: string): Failure {
  return { code: "UNAVAILABLE", category: "source_unavailable", retryable: true, message };
}

function late(message: string): Failure {
  return { code: "DEADLINE_EXCEEDED", category: "unknown", retryable: true, message };
}

/** An answer that is not the server's own, such as a proxy's error page. */
function foreign({ url, status }: Response): Failure {
  const message = `${url} answered ${status}, but not as a memory server does`;
  return [502, 503, 504].includes(status)
    ? unavailable(message)
    : { code: "UNKNOWN", category: "unknown", retryable: false, message };
}
