// The entry point: which page goes with which address.

import { element } from "../elements.js";
import * as api from "./api.js";
import { brand, dress, redeem, tellReady, wayBack } from "./launch.js";
import { account, signIn } from "./pages/account.js";
import { fairness } from "./pages/fairness.js";
import { history } from "./pages/history.js";
import { limits } from "./pages/limits.js";
import { lobby } from "./pages/lobby.js";
import { practiceRoom, room } from "./pages/room.js";
import { liveTable } from "./pages/table.js";
import * as player from "./player.js";
import { complain, link } from "./ui.js";

// A page is given its <main>, a signal for when the player leaves it, and the rest of the address.
const FOR_ANYONE = { "": lobby, "sign-in": signIn, practice: practiceRoom, fairness };
const FOR_PLAYERS = { game: room, table: liveTable, history, limits, account };
const ROOMS = ["game", "table", "practice"];
const MENU = { "": "Games", history: "History", fairness: "Fairness", limits: "Limits", account: "Account" };

let visit = new AbortController();

async function show() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (brand && given.has("launch")) return redeem(given.get("launch")).then(open, (error) => showEnded(error.message));
  if (!brand && given.has("token")) {
    api.setToken(/^[!-~]+$/.test(given.get("token")) && given.get("token"));
    return location.replace("#/"); // which also takes the token out of the browser's history
  }
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, argument] = path.split("/");
  const main = element("main", { tabindex: -1 });
  try {
    const me = await player.refresh();
    signal.throwIfAborted();
    if (brand && !me) return showEnded("This session has ended. Go back, and open the game again.");
    if (brand) tellReady(me);
    showMenu(me ? MENU : { "": "Games", fairness: "Fairness", "sign-in": "Sign in" }, name);
    document.querySelector("main").replaceWith(main);
    main.focus();
    const pages = { ...FOR_ANYONE, ...FOR_PLAYERS };
    const page = !Object.hasOwn(pages, name) || (ROOMS.includes(name) && !argument) ? lobby : name in FOR_PLAYERS && !me ? signIn : pages[name];
    await page(main, signal, argument && encodeURIComponent(argument), new URLSearchParams(query));
  } catch (error) {
    complain(document.querySelector("main").appendChild(element("p", { role: "alert" })), error);
  }
}

function open(path) {
  window.history.replaceState(null, "", `#/${path}`);
  return show();
}

// A brand's players sign in at its own site.
function showEnded(why) {
  showMenu({});
  document.querySelector("main").replaceChildren(element("p", { class: "notice", role: "alert" }, why));
}

function showMenu(entries, current) {
  document.getElementById("menu").replaceChildren(...Object.entries(entries).map(([path, text]) => {
    const entry = link(path, text);
    if (path === current) entry.setAttribute("aria-current", "page");
    return entry;
  }), (brand && wayBack()) || "");
}

addEventListener("hashchange", show);
addEventListener("changed", show);
addEventListener("refused", () => api.hasToken() && show()); // the session has ended
if (brand) dress();
player.remindWhenDue();
show();
