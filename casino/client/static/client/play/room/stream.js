// Reading the server's stream of events, through cuts and refusals. It is fetched, since an EventSource cannot send a token.

import { sleep, untilLeft } from "../../sdk/timing.js";
import { ROOT, authorization } from "../api.js";

const LONGEST_SILENCE = 35_000; // over two of the server's heartbeats

// Calls `onEvent(name, data)` for each event, and `onEnd()` whenever a connection has ended or failed.
export async function follow(path, signal, { onEvent, onEnd }) {
  for (let pause = 250; ; pause = Math.min(2 * pause, 4000)) {
    // A browser has only six connections to a host, so a hidden tab gives its own up.
    if (document.hidden) await untilLeft(signal, (shown) => document.addEventListener("visibilitychange", shown, { once: true, signal }));
    signal.throwIfAborted();
    const retryAfter = await read(path, signal, (name, data) => {
      pause = 250;
      onEvent(name, data);
    });
    onEnd();
    await sleep(Math.max(pause, 1000 * retryAfter), signal);
  }
}

// Returns the seconds for which the server asks to be left alone.
async function read(path, signal, onEvent) {
  const connection = new AbortController();
  const drop = () => connection.abort();
  for (const name of ["offline", "visibilitychange"]) addEventListener(name, drop, { signal: connection.signal });
  signal.addEventListener("abort", drop, { signal: connection.signal });
  let silence = setTimeout(drop, LONGEST_SILENCE);
  try {
    const response = await fetch(ROOT + path, { headers: authorization(), signal: connection.signal });
    if (!response.ok) return Number(response.headers.get("Retry-After")) || 0;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done;) {
      clearTimeout(silence);
      silence = setTimeout(drop, LONGEST_SILENCE);
      const events = (rest + chunk.value).split("\n\n");
      rest = events.pop();
      for (const [, name, data] of events.map((event) => event.match(/^event: (\w+)\ndata: (.*)$/s)).filter(Boolean)) onEvent(name, JSON.parse(data));
    }
  } catch {
    // cut, or dropped
  } finally {
    clearTimeout(silence);
    drop();
  }
  return 0;
}
