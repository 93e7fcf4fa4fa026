// The browser's storage. It may be withheld in a frame, null in a web view, or full. What cannot be stored is kept in
// memory instead, and lasts only as long as the page.

function open(name) {
  const unstored = new Map();
  function orElse(use, otherwise) {
    try {
      return use(window[name]);
    } catch {
      return otherwise();
    }
  }
  return {
    getItem: (key) => unstored.get(key) ?? orElse((storage) => storage.getItem(key), () => null),
    setItem(key, value) {
      unstored.delete(key);
      orElse((storage) => storage.setItem(key, value), () => unstored.set(key, String(value)));
    },
    removeItem(key) {
      unstored.delete(key);
      orElse((storage) => storage.removeItem(key), () => {});
    },
    isOnlyInMemory: (key) => unstored.has(key),
  };
}

export const [lasting, ofThisTab] = ["localStorage", "sessionStorage"].map(open);
