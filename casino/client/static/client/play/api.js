// Calling the REST API. A request that gets no answer, or a 503, is sent again as it was, with the same key.

import { lasting } from "../storage.js";
import { Refusal } from "./refusals.js";

export const ROOT = "/api/v1/";
export const TOKEN = "evenhand.token";

// A tab keeps the token that it has read. It never takes up another tab's in the middle of a page.
let [storage, place, token] = [lasting, () => TOKEN, undefined];
export const keepTokenIn = (...where) => ([storage, place] = where);
export const readToken = () => (token = storage.getItem(place()));
export const hasToken = () => Boolean(token);

export function setToken(given) {
  if (given) storage.setItem(place(), given);
  else if (storage.getItem(place()) === token) storage.removeItem(place());
  token = given || null;
}

export const authorization = (bearer = token) => (bearer ? { Authorization: `Bearer ${bearer}` } : {});

export const randomHex = (bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export const get = (path, headers) => call("GET", path, undefined, headers);
export const post = (path, body, headers) => call("POST", path, body, headers);
export const postOnce = (path, body) => post(path, body, { "Idempotency-Key": randomHex(16) });

export async function call(method, path, body, headers = {}) {
  const request = { method, body: JSON.stringify(body), headers: { ...authorization(), ...headers } };
  for (let pause = 250; ; pause = Math.min(2 * pause, 4000)) {
    const { status, content, retryAfter = 0 } = await attempt(ROOT + path, request);
    // A read can wait out a rate limit. A bet must not be placed minutes after it was asked for.
    const isAnswer = status === 429 ? method !== "GET" : status < 502 || content?.code === "wallet_unavailable";
    document.getElementById("connection").hidden = isAnswer;
    if (status < 400) return content;
    if (isAnswer) throw new Refusal(content, retryAfter);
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
export const nextPage = (page) => page.next && page.next.slice(page.next.indexOf(ROOT) + ROOT.length);

export async function everything(path) {
  const page = await get(path);
  return page.next ? [...page.results, ...await everything(nextPage(page))] : page.results;
}

const names = new Map();

export function nameOfGame(slug) {
  if (!names.has(slug)) names.set(slug, get(`games/${slug}`).then(({ name }) => name, () => slug));
  return names.get(slug);
}
