// A front end for the example's books. It knows only Stake Engine's protocol, and nothing of Evenhand's own API.

const query = new URLSearchParams(location.search);
const server = `${location.protocol}//${query.get("rgs_url")}`;
const [balance, board, message, controls, stake, base, bonus] = "balance board message controls stake base bonus"
  .split(" ")
  .map((id) => document.getElementById(id));

const MILLISECONDS_A_BOARD = 400;
const inUnits = (millionths) => (millionths / 1e6).toLocaleString("en", { maximumFractionDigits: 5 });

async function call(route, fields = {}) {
  const body = JSON.stringify({ sessionID: query.get("sessionID"), ...fields });
  const response = await fetch(`${server}/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body,
  });
  const answer = await response.json();
  if (response.status !== 200) throw new Error(`${answer.message} (${answer.error})`);
  if (answer.balance) balance.value = `${inUnits(answer.balance.amount)} ${answer.balance.currency}`;
  return answer;
}

function drawBoard(reels) {
  const cells = reels.flat().map(({ name }) => Object.assign(document.createElement("div"), { textContent: name }));
  board.replaceChildren(...cells);
}

// Shows a round from where it had got to, and then collects its win.
async function show({ state, event, active, payout }) {
  for (const each of state.filter(({ type, index }) => type === "reveal" && index >= Number(event))) {
    drawBoard(each.board);
    if (active) await call("bet/event", { event: String(each.index) });
    await new Promise((resolve) => setTimeout(resolve, MILLISECONDS_A_BOARD));
  }
  if (active) await call("wallet/end-round");
  message.textContent = payout ? `You won ${inUnits(payout)}.` : "No win.";
}

async function connect() {
  const { config, round } = await call("wallet/authenticate");
  if (!stake.length) {
    const optionOf = (level) => new Option(inUnits(level), level, false, level === config.defaultBetLevel);
    stake.append(...config.betLevels.map(optionOf));
  }
  bonus.hidden = config.jurisdiction.disabledBuyFeature;
  message.textContent = round?.active ? "Going on with your last round…" : "Choose a stake, and spin.";
  if (round?.active) await show(round);
  controls.disabled = false;
}

async function play(mode) {
  controls.disabled = true;
  message.textContent = "Good luck!";
  try {
    await show((await call("wallet/play", { amount: Number(stake.value), mode })).round);
    controls.disabled = false;
  } catch (error) {
    // A bet must never be sent again, because it may have been taken. Connecting again finds out.
    await connect().catch(() => {});
    message.textContent = error.message;
  }
}

base.addEventListener("click", () => play("BASE"));
bonus.addEventListener("click", () => play("BONUS"));
connect().catch((error) => {
  message.textContent = error.message;
});
