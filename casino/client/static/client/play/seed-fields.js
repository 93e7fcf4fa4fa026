// The fields in which a round's seeds are typed.

import { field } from "../sdk/fields.js";
import { gettext } from "../sdk/strings.js";

export function seedFields(given) {
  const input = (label, name, attributes) => field(label, { name, value: given[name] ?? "", required: true, autocomplete: "off", autocapitalize: "none", ...attributes });
  return [
    input(gettext("Server seed"), "server_seed", { size: 64 }),
    input(gettext("Client seed"), "client_seed", { size: 32 }),
    input(gettext("Nonce"), "nonce", { type: "number", min: 0 }),
  ];
}

export const seedsIn = ({ server_seed: seed, client_seed, nonce }) => ({ server_seed: seed.trim(), client_seed, nonce: Number(nonce) });
