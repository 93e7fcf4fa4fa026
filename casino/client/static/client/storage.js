// The browser's storage. In a frame it may be withheld, and then what is stored lasts only as long as the page.

function open(name) {
  try {
    return window[name];
  } catch {
    const items = new Map();
    return { getItem: (key) => items.get(key) ?? null, setItem: (key, value) => items.set(key, String(value)), removeItem: (key) => items.delete(key) };
  }
}

export const [lasting, ofThisTab] = ["localStorage", "sessionStorage"].map(open);
