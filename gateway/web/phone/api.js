// The gateway's HTTP routes.

import { recall } from "./saved.js";

const REQUEST_MS = 20_000;

/** `status` is 0 if no answer came, and `code` is null if the answer was not the gateway's. */
export class ApiError extends Error {
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export async function request(method, path, body, { timeout = REQUEST_MS } = {}) {
  const token = recall("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response, content;
  try {
    response = await fetch(path, {
      method,
      headers,
      body,
      cache: "no-store",
      signal: AbortSignal.timeout(timeout),
    });
    const json = response.status !== 204 && response.headers.get("Content-Type")?.includes("json");
    content = await (json ? response.json() : response.blob());
  } catch {
    throw new ApiError(0, null, "the gateway cannot be reached");
  }
  if (response.ok) return content;
  const { code = null, message = `the server answered ${response.status}` } = content?.error ?? {};
  throw new ApiError(response.status, code, message);
}

export const get = (path) => request("GET", path);
export const post = (path, body) => request("POST", path, body);

/** A tag for paths: path`/api/agents/${name}/answer` escapes the name. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** However often the result is called, one `load` runs at a time, and one more follows the last call. */
export function refresher(load, failed = () => {}) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await load().catch((error) => (error instanceof ApiError ? failed(error) : reportError(error)));
    }
    running = false;
  };
}
