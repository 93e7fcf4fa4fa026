// Signing up, in and out, and changing the password.

import { brand } from "../../brand.js";
import { signed } from "../../sdk/amounts.js";
import { element } from "../../sdk/elements.js";
import { field } from "../../sdk/fields.js";
import { gettext } from "../../sdk/strings.js";
import * as api from "../api.js";
import { me } from "../player.js";
import { meaning, minutes } from "../refusals.js";
import { form, panel, reopen } from "../ui.js";

const username = () => field(gettext("Username"), { name: "username", required: true, maxlength: 150, autocomplete: "username", autocapitalize: "none" });
const password = (label, name, isNew) => field(label,
  { name, type: "password", required: true, minlength: isNew && 8, maxlength: 256, autocomplete: isNew ? "new-password" : "current-password" });

function become(token) {
  api.setToken(token);
  if ((token && location.hash !== "#/sign-in") || brand) reopen(); // on to the page that they wanted
  else location.hash = "#/";
}

export function signIn(main) {
  const wrong = meaning("unauthenticated", gettext("The username or the password is wrong."));
  const enter = (route) => async (values) => become((await api.post(route, values).catch(wrong)).token);
  main.append(element("h1", {}, gettext("Welcome")), element("div", { class: "columns" },
    panel(gettext("Sign in"), form(gettext("Sign in"), [username(), password(gettext("Password"), "password", false)], enter("sessions")),
      element("small", {}, gettext("If you have forgotten your password, ask support for a link."))),
    panel(gettext("New here?"), element("p", {}, gettext("You must be 18 or over to play.")), form(gettext("Sign up"), [
      username(), password(gettext("Password, of 8 characters or more"), "password", true),
      field(gettext("Date of birth"), { name: "date_of_birth", type: "date", required: true }),
    ], enter("players")))));
}

export function newPassword(main, signal, code) {
  const stale = meaning("unauthenticated", gettext("This link has been used, or is too old. Ask support for another."));
  async function choose(values) {
    api.setToken((await api.post("sessions/reset", { code: code ?? "-", ...values }).catch(stale)).token);
    history.replaceState(null, "", "#/");
    reopen(gettext("It is changed, and you are signed out everywhere else."));
  }
  main.append(element("h1", {}, gettext("Choose a new password")),
    panel(gettext("Password"), form(gettext("Change password"), [password(gettext("Password, of 8 characters or more"), "new_password", true)], choose)));
}

export function account(main) {
  const { elapsed_seconds: seconds, net } = me.session;
  async function changePassword(values) {
    await api.call("PUT", "me/password", values).catch((error) => {
      throw error.problem?.errors?.password ? new Error(gettext("That is not your current password.")) : error;
    });
    return gettext("It is changed, and you are signed out everywhere else.");
  }
  async function signOut() {
    await api.call("DELETE", "sessions/current").catch(() => {}); // it may have ended already
    become(null);
  }
  main.append(element("h1", {}, me.username ?? gettext("Your account")), element("div", { class: "columns" },
    panel(gettext("This session"), element("p", {}, gettext("{minutes}, with a net result of {net}.", { minutes: minutes(Math.round(seconds / 60)), net: signed(net) })),
      form(gettext("Sign out"), [], signOut)),
    me.username && panel(gettext("Password"), form(gettext("Change password"),
      [password(gettext("Current password"), "password", false), password(gettext("New password"), "new_password", true)], changePassword))));
}
