// Signing up, in and out, and changing the password.

import { element } from "../../elements.js";
import * as api from "../api.js";
import { me } from "../player.js";
import { field, form, panel, signed } from "../ui.js";

const username = () => field("Username", { name: "username", required: true, autocomplete: "username", autocapitalize: "none" });
const password = (label, name, isNew) => field(label,
  { name, type: "password", required: true, minlength: isNew && 8, autocomplete: isNew ? "new-password" : "current-password" });

function become(token) {
  api.setToken(token);
  if (token && location.hash !== "#/sign-in") dispatchEvent(new Event("changed")); // on to the page that they wanted
  else location.hash = "#/";
}

export function signIn(main) {
  const enter = (route) => async (values) => become((await api.post(route, values)).token);
  main.append(element("h1", {}, "Welcome"), element("div", { class: "columns" },
    panel("Sign in", form("Sign in", [username(), password("Password", "password", false)], enter("sessions"))),
    panel("New here?", element("p", {}, "You must be 18 or over."), form("Sign up", [
      username(), password("Password, of 8 characters or more", "password", true),
      field("Date of birth", { name: "date_of_birth", type: "date", required: true }),
    ], enter("players")))));
}

export function account(main) {
  const { elapsed_seconds: seconds, net } = me.session;
  async function changePassword(values) {
    await api.call("PUT", "me/password", values);
    return "It is changed, and your other sessions have ended.";
  }
  async function signOut() {
    await api.call("DELETE", "sessions/current").catch(() => {}); // it may have ended already
    become(null);
  }
  main.append(element("h1", {}, me.username ?? "Your account"), element("div", { class: "columns" },
    panel("This session", element("p", {}, `${Math.round(seconds / 60)} minutes, with a net result of ${signed(net)}.`),
      form("Sign out", [], signOut)),
    me.username && panel("Password", form("Change password",
      [password("Current password", "password", false), password("New password", "new_password", true)], changePassword))));
}
