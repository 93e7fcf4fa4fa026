// The client as a brand's own: opened by a code that works once, often in a frame, whose page it keeps informed.

import { element } from "../elements.js";
import * as api from "./api.js";
import { ofThisTab } from "./storage.js";

export const brand = JSON.parse(document.getElementById("brand")?.textContent ?? "null");

const isFramed = parent !== window;
let isReady = false;
// Frames in one tab share its storage, so each names its own part of that in its address, where a reload finds it.
const place = (name) => `evenhand.${name}.${new URLSearchParams(location.search).get("frame")}`;

if (brand) api.keepTokenIn(ofThisTab, () => place("token"));

// Returns the page to open.
export async function redeem(code) {
  history.replaceState(null, "", `?frame=${api.randomHex(8)}#/`);
  const { token, game, return_url: returnUrl } = await api.post("sessions/launch", { brand: brand.slug, code });
  api.setToken(token);
  ofThisTab.setItem(place("return"), returnUrl ?? "");
  return game ? `game/${game}` : "";
}

// To the framing page, and only if it is on one of the brand's origins.
export function tell(type, facts = {}) {
  if (!isFramed || !(isReady || type === "exit")) return;
  const known = location.ancestorOrigins?.[0];
  for (const origin of brand.origins.includes(known) ? [known] : brand.origins) parent.postMessage({ source: "evenhand", type, ...facts }, origin);
}

export function tellReady({ balance, currency }) {
  if (isReady) return;
  isReady = true;
  tell("ready", { balance, currency });
  tell("balance", { balance, currency });
}

export const tellOfRound = ({ id, game, status, currency, stake, payout, free_rounds }) =>
  tell("round", { id, game, status, currency, stake, payout, free_rounds });

export function wayBack() {
  const href = ofThisTab.getItem(place("return"));
  if (href) return element("a", { href, target: "_top", onclick: () => tell("exit") }, `Back to ${brand.name}`);
  return isFramed && element("a", { href: "#/", onclick: () => tell("exit") }, "Leave");
}

export function dress() {
  if (brand.accent) document.documentElement.style.setProperty("--brand", brand.accent);
  // Our other pages refuse to be framed.
  addEventListener("click", ({ target }) => {
    const link = target.closest?.("a[href^='/']");
    if (link && isFramed) link.target = "_blank";
  });
}
