// The site's page. It frames the game, and listens to what the frame says.

const DECIMALS = { GC: 0, SC: 2, AC: 2 };

const byId = (id) => document.getElementById(id);
const frame = document.querySelector("iframe");
const money = (amount, code) => `${(amount / 10 ** DECIMALS[code]).toLocaleString("en", { minimumFractionDigits: DECIMALS[code] })} ${code}`;
const line = (text) => Object.assign(document.createElement("li"), { textContent: text });
const outcome = (round) => `${round.game}${round.free_rounds ? ", free," : ""} paid ${money(round.payout, round.currency)}`;

async function ask(action, facts = {}) {
  const answer = await fetch(action, { method: "POST", body: JSON.stringify({ user: sessionStorage.user, ...facts }) })
    .then((response) => response.json()).catch(() => ({ error: "The site is not answering." }));
  if (!["account", "leaders"].includes(action) || answer.error) byId("message").textContent = answer.error ?? "";
  if (answer.balances) show(answer);
  return answer;
}

function show({ balances, own, activity }) {
  byId("own").textContent = money(own, "AC");
  byId("balances").textContent = Object.entries(balances).map(([code, amount]) => money(amount, code)).join(" and ");
  byId("activity").replaceChildren(...activity.map(({ type, data, by }) => line({
    "round.settled": () => outcome(data),
    "transfer.made": () => `${data.kind} of ${money(Math.abs(data.amount), data.currency)}`,
    "player.changed": () => `now ${data.status}; limits in force: ${data.limits.length}`,
  }[type]() + `, by ${by}`)));
}

async function showLeaders() {
  const chosen = () => document.querySelector("[name=board]:checked").value;
  const currency = chosen();
  const { leaders } = await ask("leaders", { currency });
  if (leaders && currency === chosen()) byId("leaders").replaceChildren(...leaders.map(({ user, score }) => line(`${user}: ${money(score, currency)}`)));
}

function enter() {
  [byId("sign-in").hidden, document.querySelector("main").hidden] = [true, false];
  ask("account");
  setInterval(() => ask("account"), 1000);
  showLeaders();
  setInterval(showLeaders, 3000);
}

// Any page can send a message, so believe only the frame. And show what it says, but move no coins on its word.
addEventListener("message", ({ source, origin, data }) => {
  if (source !== frame.contentWindow || origin !== new URL(frame.src).origin || data.source !== "evenhand") return;
  const details = { balance: () => `: ${money(data.balance, data.currency)}`, round: () => `: ${outcome(data)}` };
  byId("events").prepend(line(data.type + (details[data.type]?.() ?? "")));
  if (data.type === "exit") sessionStorage.farewell = "You have left the game. Welcome back.";
});

const keyed = (facts) => ({ key: crypto.randomUUID(), currency: byId("currency").value, ...facts });
byId("board").onchange = showLeaders;
byId("credit").onclick = () => ask("credit", keyed({ amount: 1000 }));
byId("debit").onclick = () => ask("debit", keyed({ amount: 250 }));
byId("free-rounds").onclick = async () => (await ask("free-rounds", keyed())).error || (byId("message").textContent = "You have 3 more free rounds of bingo.");
byId("catch-up").onclick = async () => (byId("message").textContent = `Items read from the feed: ${(await ask("catch-up")).read}.`);
byId("launch").onclick = async () => {
  const { url } = await ask("launch", { game: byId("game").value || null, currency: byId("currency").value });
  if (url) [frame.src, frame.hidden] = [url, false];
};
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.user = event.target.user.value;
  enter();
};

byId("message").textContent = sessionStorage.farewell ?? "";
delete sessionStorage.farewell;
if (sessionStorage.user) enter();
