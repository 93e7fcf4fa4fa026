// The player's own limits, the reminder, and self-exclusion.

import { amount, currency, element } from "../../elements.js";
import * as api from "../api.js";
import { me, reminderMinutes, setReminderMinutes } from "../player.js";
import { field, form, number, panel, select, table, when } from "../ui.js";

const KINDS = { stake: "Coins staked", loss: "Coins lost, net", minutes: "Minutes played" };
const PERIODS = { day: "24 hours", week: "7 days", month: "30 days" };

export async function limits(main) {
  const list = element("div", {});
  await showLimits(list);
  async function setLimit({ kind, period, amount: typed }) {
    const most = typed === "" ? null : Math.round(typed * 10 ** (kind === "minutes" ? 0 : currency.decimals));
    const limit = await api.call("PUT", `limits/${kind}/${period}`, { amount: most });
    await showLimits(list);
    return limit.pending ? `That takes effect ${when(limit.pending.effective_at)}.` : "That holds from now.";
  }
  main.append(element("h1", {}, "Limits"),
    panel("Your limits", element("p", {}, "A tighter limit holds at once. Loosening or lifting one takes 24 hours."), list,
      form("Set limit", [
        select("Limit", "kind", Object.entries(KINDS)), select("In any", "period", Object.entries(PERIODS)),
        field("At most (empty lifts it)", { name: "amount", type: "number", min: 0, step: Number(`1e-${currency.decimals}`) }),
      ], setLimit)),
    element("div", { class: "columns" }, reminder(), exclusion()));
}

async function showLimits(place) {
  const { results } = await api.get("limits");
  const rows = results.map(({ kind, period, amount: most, used, pending }) => {
    const shown = kind === "minutes" ? number : amount;
    const coming = pending && `${pending.amount === null ? "Lifted" : shown(pending.amount)} from ${when(pending.effective_at)}`;
    return [KINDS[kind], PERIODS[period], shown(most), shown(used), coming];
  });
  place.replaceChildren(rows.length ? table(["Limit", "In any", "At most", "Used", "Coming"], rows) : element("p", {}, "You have set none."));
}

function reminder() {
  const choices = [5, 15, 30, 60].map((minutes) => [minutes, `${minutes} minutes`]);
  return panel("Reminder", element("p", {}, "It shows how long you have been here, and your net result."),
    form("Save", [select("Every", "minutes", choices, reminderMinutes())], ({ minutes }) => {
      setReminderMinutes(minutes);
      return "Saved, for this browser.";
    }));
}

function exclusion() {
  const excluded = (until) => `You are excluded until ${when(until)}.`;
  const state = element("p", { role: "status" }, me.excluded_until && excluded(me.excluded_until));
  return panel("Self-exclusion",
    element("p", {}, "It stops your bets and daily coins. Nobody can shorten it. An open bonus can still be finished."), state,
    form("Exclude me", [
      field("Days, up to 1,825", { name: "days", type: "number", min: 1, max: 1825, required: true }),
      field("I know that this cannot be undone", { type: "checkbox", required: true }),
    ], async ({ days }) => state.replaceChildren(excluded((await api.post("self-exclusion", { days: Number(days) })).until)), "danger"));
}
