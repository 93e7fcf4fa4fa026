// Finding and naming the rules' tables.

import { gettext } from "/static/client/sdk.js";

const RISK_NAMES = new Map([["low", gettext("Low")], ["medium", gettext("Medium")], ["high", gettext("High")]]);

export const riskName = (risk) => RISK_NAMES.get(risk) ?? risk;
export const rowsOf = (table) => table.pay100.length - 1;

export function tableFor(rules, { rows, risk }) {
  return rules.tables.find((table) => table.risk === risk && rowsOf(table) === rows);
}
