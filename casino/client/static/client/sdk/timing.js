// Waiting, in ways that end when the player leaves.

// Settles as `start` says, unless the signal aborts first.
export function untilLeft(signal, start) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const leave = () => reject(signal.reason);
    signal.addEventListener("abort", leave, { once: true });
    start((value) => {
      signal.removeEventListener("abort", leave);
      resolve(value);
    });
  });
}

export const sleep = (milliseconds, signal) => untilLeft(signal, (done) => setTimeout(done, milliseconds));
export const animated = (milliseconds) => (matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : milliseconds);
export const beat = (milliseconds, signal) => sleep(animated(milliseconds), signal);

// A player who prefers reduced motion needs as long as any other to read a win, so this pause is never skipped.
export const pauseToRead = (signal) => sleep(900, signal);
