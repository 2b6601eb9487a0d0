import type { Problem } from "./types";

export class Failure extends Error {
  constructor(
    readonly problem: Problem,
    readonly status = 0,
  ) {
    super(problem.text);
  }
}

export const LOST: Problem = {
  kind: "connection",
  text: "codeact does not answer. Check that its window is still open.",
};

const LOCKED_OUT: Problem = {
  kind: "connection",
  text: "codeact was started again. Open the new address that it printed.",
};

export function failureOf(status: number, body: string): Failure {
  if (status === 401) return new Failure(LOCKED_OUT, status);
  try {
    return new Failure(JSON.parse(body).problem, status);
  } catch {
    return new Failure({ kind: "other", text: `codeact failed unexpectedly (${status}).` }, status);
  }
}

export function problemOf(error: unknown): Problem {
  return error instanceof Failure ? error.problem : { kind: "other", text: String(error) };
}

async function fetched(address: string, options?: RequestInit): Promise<Response> {
  const response = await fetch(address, options).catch(() => {
    throw new Failure(LOST);
  });
  if (!response.ok) throw failureOf(response.status, await response.text());
  return response;
}

export async function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  return (await fetched(`/api${path}`, { signal })).json();
}

export async function send<T = null>(path: string, body: object = {}, method = "POST"): Promise<T> {
  const headers = { "Content-Type": "application/json" };
  return (await fetched(`/api${path}`, { method, headers, body: JSON.stringify(body) })).json();
}

/** Fetch a file and hand it to the browser. Unlike a link, this can say why there is none. */
export async function download(address: string, name?: string): Promise<void> {
  const response = await fetched(address);
  const given = response.headers.get("Content-Disposition")?.match(/utf-8''(.+)/)?.[1];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = name ?? decodeURIComponent(given ?? "codeact");
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
