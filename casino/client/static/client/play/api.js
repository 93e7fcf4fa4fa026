// Calling the REST API. A request that gets no answer, or a 503, is sent again as it was, with the same key.

import { lasting } from "./storage.js";

let [storage, place] = [lasting, () => "evenhand.token"];
export const keepTokenIn = (...where) => ([storage, place] = where);

export class Refusal extends Error {
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

export const randomHex = (bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export const hasToken = () => storage.getItem(place()) !== null;
export const setToken = (token) => (token ? storage.setItem(place(), token) : storage.removeItem(place()));

export const get = (path, headers) => call("GET", path, undefined, headers);
export const post = (path, body, headers) => call("POST", path, body, headers);
export const postOnce = (path, body) => post(path, body, { "Idempotency-Key": randomHex(16) });

export async function call(method, path, body, headers = {}) {
  const [token, warning] = [storage.getItem(place()), document.getElementById("connection")];
  const request = { method, body: JSON.stringify(body), headers: { ...headers, ...(token && { Authorization: `Bearer ${token}` }) } };
  for (let pause = 250; ; pause = Math.min(2 * pause, 4000)) {
    const { status, content, retryAfter = 0 } = await attempt(`/api/v1/${path}`, request);
    const isAnswer = status < 502 || content?.code === "wallet_unavailable"; // or a bet could be placed minutes after it was asked for
    warning.hidden = isAnswer;
    if (status < 400) return content;
    if (isAnswer) throw new Refusal(content);
    await new Promise((resume) => setTimeout(resume, Math.max(pause, 1000 * retryAfter)));
  }
}

async function attempt(url, request) {
  try {
    const response = await fetch(url, { ...request, signal: AbortSignal.timeout(20_000) });
    const content = response.status === 204 ? null : await response.json();
    return { status: response.status, content, retryAfter: Number(response.headers.get("Retry-After")) || 0 };
  } catch {
    return { status: 599 };
  }
}

// The API gives a whole URL for the next page.
export const nextPage = (page) => page.next && page.next.slice(page.next.indexOf("/api/v1/") + "/api/v1/".length);

export async function everything(path) {
  const page = await get(path);
  return page.next ? [...page.results, ...await everything(nextPage(page))] : page.results;
}
