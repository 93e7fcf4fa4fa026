// The entry point: which page goes with which address, and whose session it is.

import { brand } from "../brand.js";
import { element } from "../sdk/elements.js";
import { askedLanguage, gettext } from "../sdk/strings.js";
import * as api from "./api.js";
import { unshownBets } from "./bets.js";
import { redeem, tellReady, wayBack } from "./launch.js";
import { lobby } from "./pages/lobby.js";
import * as player from "./player.js";
import { remindWhenDue } from "./reminder.js";
import { complain, link, question } from "./ui.js";
import { followUpdates } from "./updates.js";

// A page is given its <main>, a signal for when the player leaves it, and the rest of the address. All but the lobby load when they are opened.
// A page may return a function, which is then given the name and data of each event on the player's stream.
const from = (file, name) => async (...given) => (await import(`./pages/${file}.js`))[name](...given);
const FOR_ANYONE = { "": lobby, "sign-in": from("account", "signIn"), practice: from("room", "practiceRoom"), fairness: from("fairness", "fairness"),
  "new-password": from("account", "newPassword") };
const FOR_PLAYERS = {
  game: from("room", "room"), table: from("table", "liveTable"), history: from("history", "history"),
  limits: from("limits", "limits"), break: from("limits", "takeABreak"), account: from("account", "account"),
};
const ROOMS = ["game", "table", "practice"];
const MENU = { "": gettext("Games"), history: gettext("History"), fairness: gettext("Fairness"), limits: gettext("Limits"), account: gettext("Account") };
const VISITORS_MENU = { "": MENU[""], fairness: MENU.fairness, "sign-in": gettext("Sign in") };

const menu = document.getElementById("menu");
const productName = document.title;
let visit = new AbortController();
let signInLink = ""; // the fragment that began this session

async function show(why) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const given = new URLSearchParams(location.hash.slice(1));
  if (brand && given.has("launch")) return launch(given.get("launch"), given.get("key") ?? api.randomHex(16));
  if (!brand && given.has("token")) return takeToken(given.get("token"));
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, argument] = path.split("/");
  const main = element("main", { tabindex: -1 }, why && element("p", { class: "notice", role: "alert" }, why));
  try {
    const me = await player.refresh();
    signal.throwIfAborted();
    if (brand && !me) return showEnded(gettext("This session has ended. Go back, and open the game again."));
    if (me?.session.locale && me.session.locale !== askedLanguage) return reloadIn(me.session.locale);
    if (brand) tellReady(me);
    const news = me ? await unshownBets(path, signal) : [];
    if (news.length) main.append(element("div", { role: "status" }, ...news));
    showMenu(me ? MENU : VISITORS_MENU, name);
    document.querySelector("main").replaceWith(main);
    main.focus();
    scrollTo(0, 0);
    const pages = { ...FOR_ANYONE, ...FOR_PLAYERS };
    const page = !Object.hasOwn(pages, name) || (ROOMS.includes(name) && !argument) ? lobby : name in FOR_PLAYERS && !me ? pages["sign-in"] : pages[name];
    const onEvent = await page(main, signal, argument && encodeURIComponent(argument), new URLSearchParams(query));
    signal.throwIfAborted();
    if (me && page !== pages.game && page !== pages.table) followUpdates(signal, { onEvent }); // those two follow it for themselves
    document.title = `${main.querySelector("h1").textContent} · ${productName}`;
  } catch (error) {
    if (signal.aborted) return;
    document.querySelector("main").replaceWith(main);
    main.replaceChildren(element("h1", {}, gettext("This page cannot be shown")), element("p", { role: "alert" }), link("", gettext("See all the games"), "button"));
    complain(main.querySelector("[role=alert]"), error);
  }
}

// This also takes a code or a token out of the browser's history.
function open(path, why) {
  history.replaceState(null, "", `#/${path}`);
  return show(why);
}

function launch(code, key) {
  signInLink = new URLSearchParams({ launch: code, key });
  return redeem(code, key).then(open, (error) => showEnded(error.message));
}

// Anyone can send a link, so one never signs a player out of their own account unasked.
async function takeToken(token) {
  history.replaceState(null, "", "#/");
  const whose = (bearer) => api.get("me", { headers: api.authorization(bearer) }).catch(() => null);
  const [present, offered] = await Promise.all([api.hasToken() && whose(), /^[!-~]+$/.test(token) && whose(token)]);
  if (!offered) return show(gettext("That link is damaged or too old, so it did not sign you in."));
  const stays = present && present.id !== offered.id && !await question(gettext("Switch to another account?"),
    gettext("You are signed in already. This link signs you in as someone else."), gettext("Switch account"), gettext("Stay as I am"));
  if (!stays) api.setToken(token);
  signInLink = new URLSearchParams({ token });
  return show();
}

// A page has one language for as long as it is loaded. Where the token cannot be stored, the new page signs in as this one did.
function reloadIn(language) {
  const address = new URL(location);
  address.searchParams.set("lang", language);
  if (api.wouldReloadLoseToken()) address.hash = signInLink;
  location.replace(address);
}

// A brand's players sign in at its own site.
function showEnded(why) {
  showMenu({});
  document.querySelector("main").replaceChildren(element("h1", {}, brand.name), element("p", { class: "notice", role: "alert" }, why), wayBack() || "");
}

function showMenu(entries, current) {
  menu.replaceChildren(...Object.entries(entries).map(([path, text]) => {
    const entry = link(path, text);
    if (path === current) entry.setAttribute("aria-current", "page");
    return entry;
  }), (brand && current !== undefined && wayBack()) || "");
}

menu.addEventListener("click", () => menu.togglePopover(false));
addEventListener("hashchange", () => show());
addEventListener("changed", ({ detail }) => show(detail));
addEventListener("refused", () => api.hasToken() && show(!brand && gettext("You have been signed out. Sign in again to go on.")));
addEventListener("storage", ({ key }) => {
  if (brand || key !== api.TOKEN) return;
  open("", api.readToken() ? gettext("You have signed in from another tab, so this one now uses that account.") : gettext("You have signed out in another tab."));
});

// In an older browser, pages.css shows a message in place of the games.
if (CSS.supports("selector(:popover-open)")) {
  api.readToken();
  remindWhenDue();
  show();
}
