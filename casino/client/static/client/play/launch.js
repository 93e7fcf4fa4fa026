// The client as a brand's own: opened by a code that works once, often in a frame, whose page it keeps informed.

import { brand } from "../brand.js";
import { element } from "../sdk/elements.js";
import { gettext } from "../sdk/strings.js";
import { ofThisTab } from "../storage.js";
import * as api from "./api.js";
import { meaning } from "./refusals.js";

const isFramed = parent !== window;
let isReady = false;
// Frames in one tab share its storage, so each names its own part of that in its address, where a reload finds it.
const place = (name) => `evenhand.${name}.${new URLSearchParams(location.search).get("frame")}`;

if (brand) api.keepTokenIn(ofThisTab, () => place("token"));

// Returns the page to open. A code works again only with the same idempotency key.
export async function redeem(code, key) {
  history.replaceState(null, "", `?frame=${api.randomHex(8)}#/`);
  const { token, game, return_url: returnUrl } = await api.post("sessions/launch", { brand: brand.slug, code }, { key })
    .catch(meaning("unauthenticated", gettext("This link has been used, or is too old. Go back, and open the game again.")));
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
  const leave = (event) => {
    if (!isFramed) return;
    // The tab is sent away only after the message, which could otherwise reach the framing page too late.
    event.preventDefault();
    tell("exit");
    setTimeout(() => (top.location = href), 50);
  };
  if (href) return element("a", { href, target: "_top", onclick: leave }, gettext("Back to {name}", brand));
  return isFramed && element("a", { href: "#/", onclick: () => tell("exit") }, gettext("Leave"));
}
