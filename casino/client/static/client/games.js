// Loading the files of a kind of game. The server finds them in whichever package has that kind.

import { element } from "./sdk/elements.js";
import { askedLanguage, gettext } from "./sdk/strings.js";

const added = new Map();
const folder = (kind) => `/static/games/${encodeURIComponent(kind)}`;

// Settles once it has loaded or failed, so that one game's missing file holds up no page.
function add(tag, address, attributes) {
  if (!added.has(address)) {
    added.set(address, new Promise((done) => document.head.append(element(tag, {
      ...attributes, onload: done, onerror: () => done(added.delete(address)),
    }))));
  }
  return added.get(address);
}

export function loadStyle(kind) {
  const href = `${folder(kind)}/style.css`;
  return add("link", href, { rel: "stylesheet", href });
}

// `script` is "draw", "recompute" or "controls".
export async function load(kind, script) {
  const src = `/play/strings/${encodeURIComponent(kind)}.js?lang=${encodeURIComponent(askedLanguage)}`;
  await Promise.all([loadStyle(kind), add("script", src, { src })]);
  return import(`${folder(kind)}/${script}.js`).catch((cause) => {
    console.error(cause);
    throw new Error(gettext("This game could not be loaded. Try again later; nothing is lost."), { cause });
  });
}
