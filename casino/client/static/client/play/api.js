// Calling the REST API. A request that gets no answer, or a 503, is sent again as it was, with the same key.
// A read is sent until it is answered. A write is given up at a deadline, so that it is not carried out long after it was asked for.

import { sleep } from "../sdk/timing.js";
import { lasting } from "../storage.js";
import { Refusal } from "./refusals.js";

export const ROOT = "/api/v1/";
export const TOKEN = "evenhand.token";

const WRITE_PATIENCE = 30_000; // milliseconds
const ATTEMPT_TIMEOUT = 20_000;
const URGENT_TIMEOUT = 1200; // of a first attempt. Each later one gets a quarter more, so that a slow connection is answered in the end
const NEVER_ABORTED = new AbortController().signal;

// A tab keeps the token that it has read. It never takes up another tab's in the middle of a page.
let [storage, place, token] = [lasting, () => TOKEN, undefined];
export const keepTokenIn = (...where) => ([storage, place] = where);
export const readToken = () => (token = storage.getItem(place()));
export const hasToken = () => Boolean(token);
export const wouldReloadLoseToken = () => storage.isOnlyInMemory(place());

export function setToken(given) {
  if (given) storage.setItem(place(), given);
  else if (storage.getItem(place()) === token) storage.removeItem(place());
  token = given || null;
}

export const authorization = (bearer = token) => (bearer ? { Authorization: `Bearer ${bearer}` } : {});

export const randomHex = (bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export const get = (path, options) => call("GET", path, undefined, options);
export const post = (path, body, options) => call("POST", path, body, options);

// By the wall clock, which unlike a timer goes on while a device sleeps.
export const deadlineFromNow = () => Date.now() + WRITE_PATIENCE;

// The idempotency keys of writes that may have been carried out without an answer. A player who asks for the same thing again
// sends the same key, so the server can answer that it is done.
const keysInDoubt = new Map();

// Returns the answer's content, or throws a `Refusal`, whose `mayHaveArrived` says whether the request may have been carried out
// all the same. Sending stops at `deadline`, and when `signal` aborts. A write gets an idempotency key unless `key` gives one.
// A request that `isUrgent`, as a move at a live table is, is soon sent again, since a connection can die without a word.
export async function call(method, path, body, { headers, key, signal = NEVER_ABORTED, deadline, isUrgent } = {}) {
  const request = { method, body: JSON.stringify(body), headers: { ...authorization(), ...headers } };
  if (method === "GET") return send(path, request, signal, deadline ?? Infinity, isUrgent);
  const write = JSON.stringify([path, request]);
  request.headers["Idempotency-Key"] = key ?? keysInDoubt.get(write) ?? randomHex(16);
  try {
    const content = await send(path, request, signal, deadline ?? deadlineFromNow(), isUrgent);
    keysInDoubt.delete(write);
    return content;
  } catch (error) {
    if (error.mayHaveArrived && !key) keysInDoubt.set(write, request.headers["Idempotency-Key"]);
    throw error;
  }
}

async function send(path, request, signal, deadline, isUrgent) {
  const waitsOutRateLimit = request.method === "GET" || deadline === Infinity;
  let mayHaveArrived = false;
  let timeout = isUrgent ? URGENT_TIMEOUT : ATTEMPT_TIMEOUT;
  try {
    for (let pause = 250; Date.now() < deadline; pause = Math.min(2 * pause, isUrgent ? 250 : 4000)) {
      signal.throwIfAborted();
      const { status, content, retryAfter = 0 } = await attempt(ROOT + path, request, signal, Math.min(timeout, deadline - Date.now()));
      timeout = Math.min(1.25 * timeout, ATTEMPT_TIMEOUT);
      const isWalletsRefusal = content?.code === "wallet_unavailable";
      const isAnswer = status === 429 ? !waitsOutRateLimit : status < 502 || isWalletsRefusal || content?.code === "archive_unavailable";
      mayHaveArrived ||= status >= 500 && !isWalletsRefusal;
      if (isAnswer) retrying.clear();
      if (status < 400) return content;
      if (isAnswer) throw Object.assign(new Refusal(content, retryAfter), { mayHaveArrived });
      retrying.add(request);
      showConnection();
      await sleep(Math.min(Math.max(pause, 1000 * retryAfter), deadline - Date.now()), signal);
    }
    throw Object.assign(new Refusal({ code: "unanswered" }), { mayHaveArrived });
  } finally {
    retrying.delete(request);
    showConnection();
  }
}

const retrying = new Set();
const showConnection = () => (document.getElementById("connection").hidden = !retrying.size);

async function attempt(url, request, signal, timeout) {
  const connection = new AbortController();
  const drop = () => connection.abort();
  const timer = setTimeout(drop, timeout);
  signal.addEventListener("abort", drop);
  try {
    const response = await fetch(url, { ...request, signal: connection.signal });
    const content = response.status === 204 ? null : await response.json();
    return { status: response.status, content, retryAfter: Number(response.headers.get("Retry-After")) || 0 };
  } catch {
    return { status: 599 };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", drop);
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
