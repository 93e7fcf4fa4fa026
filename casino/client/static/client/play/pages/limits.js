// The player's own limits, the reminder, and taking a break.

import { coins, currency, when } from "../../sdk/amounts.js";
import { element } from "../../sdk/elements.js";
import { field, select } from "../../sdk/fields.js";
import { gettext, ngettext } from "../../sdk/strings.js";
import * as api from "../api.js";
import { me, onBreakUntil } from "../player.js";
import { PERIODS, minutes } from "../refusals.js";
import { reminderMinutes, setReminderMinutes } from "../reminder.js";
import { form, link, panel } from "../ui.js";

const KINDS = { stake: gettext("Amount staked"), loss: gettext("Amount lost, net"), minutes: gettext("Minutes played") };
const BREAKS = [1, 2, 7, 14, 30, 90, 180, 365, 1825]; // in days

export async function limits(main) {
  const list = element("div", { "aria-live": "polite" });

  async function change({ kind, period }, most) {
    const limit = await api.call("PUT", `limits/${kind}/${period}`, { amount: most });
    await showLimits();
    return limit.pending ? gettext("That takes effect on {time}.", { time: when(limit.pending.effective_at) }) : gettext("That holds from now.");
  }

  function setLimit({ amount: typed, ...which }) {
    const most = Number(`${typed}e${which.kind === "minutes" ? 0 : currency.decimals}`);
    if (!Number.isInteger(most)) throw new Error(gettext("That amount is too large, or has too many decimals."));
    return change(which, most);
  }

  function item(limit) {
    const { kind, period, pending } = limit;
    const shown = kind === "minutes" ? minutes : coins;
    const coming = pending && (pending.amount === null ? gettext("It is lifted on {time}.", { time: when(pending.effective_at) })
      : gettext("It becomes {most} on {time}.", { most: shown(pending.amount), time: when(pending.effective_at) }));
    const used = gettext("{used} used, of {most}.", { used: shown(limit.used), most: shown(limit.amount) });
    return element("li", {}, element("div", {}, element("b", {}, gettext("{kind}, in any {period}", { kind: KINDS[kind], period: PERIODS[period] })),
      element("meter", { max: limit.amount || 1, value: limit.amount ? limit.used : 1, "aria-label": used }), used, " ", coming),
    // Setting a limit to what it is now drops whatever was pending.
    pending && form(gettext("Cancel the change"), [], () => change(limit, limit.amount), "quiet"),
    pending?.amount !== null && form(gettext("Lift it"), [], () => change(limit, null), "quiet"));
  }

  async function showLimits() {
    const { results } = await api.get("limits");
    list.replaceChildren(results.length ? element("ul", { class: "limits" }, ...results.map(item)) : element("p", {}, gettext("You have set none.")));
  }

  await showLimits();
  main.append(element("h1", {}, gettext("Limits")),
    panel(gettext("Your limits"), element("p", {}, gettext("A tighter limit holds at once. Loosening or lifting one takes 24 hours.")), list,
      form(gettext("Set limit"), [
        select(gettext("Limit"), "kind", Object.entries(KINDS)), select(gettext("In any"), "period", Object.entries(PERIODS)),
        field(gettext("At most"), { name: "amount", type: "number", min: 0, required: true, step: Number(`1e-${currency.decimals}`) }),
      ], setLimit)),
    element("div", { class: "columns" }, reminder(), breakPanel()));
}

export function takeABreak(main) {
  main.append(element("h1", {}, gettext("Take a break")),
    element("p", {}, gettext("You can simply close this page: an open round waits for you. Or make sure of it, below."), " ", link("limits", gettext("Set a limit instead"))),
    breakPanel());
}

function reminder() {
  const choices = [5, 15, 30, 60].map((count) => [count, minutes(count)]);
  return panel(gettext("Reminder"), element("p", {}, gettext("It shows how long you have been here, and your net result.")),
    form(gettext("Save"), [select(gettext("Every"), "every", choices, reminderMinutes())], ({ every }) => {
      setReminderMinutes(every);
      return gettext("Saved, for this browser.");
    }));
}

function breakPanel() {
  const state = element("p", { role: "status" }, me.excluded_until && onBreakUntil(me.excluded_until));
  const inWords = (days) => (days < 365 ? ngettext("{count} day", "{count} days", days) : ngettext("{count} year", "{count} years", days / 365));
  return panel(gettext("A break, or self-exclusion"),
    element("p", {}, gettext("It stops your bets and daily coins. Nobody can shorten it. An open bonus can still be finished.")), state,
    form(gettext("Start my break"), [
      select(gettext("For how long"), "days", [...BREAKS.map((days) => [days, inWords(days)]), ["permanent", gettext("Permanently")]]),
      field(gettext("I know that this cannot be undone"), { type: "checkbox", required: true }),
    ], async ({ days }) => state.replaceChildren(onBreakUntil((await api.post("self-exclusion", days === "permanent" ? { permanent: true } : { days: Number(days) })).until)), "danger"));
}
