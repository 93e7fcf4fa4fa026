// Keeps what staff type, in this tab, until the server has accepted it. So nothing is lost to a refusal, to another
// form on the page, to a session that has ended or to a server that is away.

{
  const ACCEPTED = "accepted_form"; // a cookie, set by `casino.backoffice.actions`

  const isOurs = (form) => Boolean(form?.querySelector("[data-staff]"));
  const pathOf = (form) => new URL(form.getAttribute("action"), location).pathname;
  const queryOf = (form) => (pathOf(form) === location.pathname ? location.search : ""); // a new draft's game
  const placeOf = (form) => `${form.querySelector("[data-staff]").dataset.staff} ${pathOf(form)} ${queryOf(form)}`;
  const ourForms = () => [...document.forms].filter(isOurs);

  // A box that confirms a warning has to be ticked anew.
  const fieldsOf = (form) => [...form.querySelectorAll("textarea, select[name], input:not([type=hidden], [type=file], [type=checkbox][required])")];
  const isBox = (field) => field.type === "checkbox";
  const nameOf = (field) => (isBox(field) ? `${field.name}=${field.value}` : field.name);
  const defaultOf = (field) => field.defaultValue ?? (field.querySelector("[selected]") ?? field.options[0])?.value;
  const edited = (form) =>
    fieldsOf(form).filter((field) => (isBox(field) ? field.checked !== field.defaultChecked : field.value !== defaultOf(field)));

  function keep(form) {
    const fields = edited(form);
    // Text is kept with the revision that it was typed over, so that saving it cannot undo a colleague's edit, and with
    // its form's key, so that it cannot act twice if only the answer was lost.
    const values = [...fields, ...form.querySelectorAll("[data-keep]")].map((field) => [nameOf(field), isBox(field) ? field.checked : field.value]);
    if (fields.length) sessionStorage.setItem(placeOf(form), JSON.stringify(values));
    else sessionStorage.removeItem(placeOf(form));
  }

  function restore(form) {
    const values = new Map(JSON.parse(sessionStorage.getItem(placeOf(form))));
    const put = (field) => values.has(nameOf(field)) && (field[isBox(field) ? "checked" : "value"] = values.get(nameOf(field)));
    fieldsOf(form).forEach(put);
    if (!edited(form).length) return;
    const seen = form.querySelector("[name=seen]");
    const seenNow = seen?.value;
    form.querySelectorAll("[data-keep]").forEach(put);
    if (seen?.value !== seenNow) offerToOverwrite(form, seen.value, seenNow);
    form.closest("details")?.setAttribute("open", "");
    const discard = Object.assign(document.createElement("a"), { className: "link", href: "", textContent: "Discard it" });
    discard.onclick = () => sessionStorage.removeItem(placeOf(form));
    const notice = Object.assign(document.createElement("small"), { className: "warning unsaved" });
    notice.append("You typed this earlier, and it may not have been saved. ", discard);
    for (const field of edited(form).filter((each) => each.type === "number" && each.defaultValue)) {
      field.after(Object.assign(document.createElement("small"), { className: "warning", textContent: `It is now ${field.defaultValue}.` }));
    }
    form.querySelector("button:not([type=button])").after(notice);
  }

  // The restored text was typed over something that has changed since, so the server would refuse it. This names the
  // change, and adds a box that sends the present fingerprint in place of the restored one.
  function offerToOverwrite(form, seenThen, seenNow) {
    const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const label = element("label", { className: "warning" });
    const box = element("input", { type: "checkbox", name: "seen", value: seenNow, required: true });
    const [then, now] = [new URLSearchParams(seenThen), new URLSearchParams(seenNow)];
    const changed = [...new Set([...then.keys(), ...now.keys()])].filter((name) => then.get(name) !== now.get(name));
    label.append(box, ` Since you typed, there has been a change to: ${changed.join(", ")}. Send my version anyway, even if it undoes that change`);
    form.querySelector("button:not([type=button])").before(label);
  }

  function forgetAccepted() {
    const path = document.cookie.match(`(?:^|; )${ACCEPTED}="?([^;"]*)`)?.[1];
    for (const place of Object.keys(sessionStorage)) if (place.split(" ")[1] === path) sessionStorage.removeItem(place);
    document.cookie = `${ACCEPTED}=; path=/; max-age=0`;
  }

  addEventListener("DOMContentLoaded", () => {
    forgetAccepted();
    ourForms().forEach(restore);
  });

  addEventListener("input", ({ target }) => isOurs(target.form) && keep(target.form));

  addEventListener("submit", (event) => {
    const form = event.target;
    if (form.getAttribute("action")?.endsWith("/logout/")) sessionStorage.clear();
    if (!isOurs(form)) return;
    const editor = document.querySelector("textarea.document");
    if ("needsSaved" in form.dataset && editor && edited(editor.form).length) {
      event.preventDefault();
      editor.setCustomValidity("You have edited this text, and it is the saved one that would be used. Save or undo your edits first.");
      editor.reportValidity();
      editor.addEventListener("blur", () => editor.setCustomValidity(""), { once: true });
    }
  });
}
