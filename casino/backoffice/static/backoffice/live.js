// While some work on the page is under way, keeps the parts marked `data-live` up to date.

const versionOf = (page) => page.querySelector("[data-version]")?.dataset.version;

while (document.querySelector("[data-working]")) {
  await new Promise((resume) => setTimeout(resume, 1500));
  const answer = await fetch(location.href).catch(() => null);
  if (!answer?.ok) continue;
  if (answer.redirected) break;
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
  // Parts of two versions never share a page, or staff could approve one while looking at the other.
  if (versionOf(fresh) !== versionOf(document)) {
    if (document.querySelector("[data-reloads]")) location.reload();
    else document.getElementById("outdated").hidden = false;
    break;
  }
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (next && !part.querySelector("[name=reason]")) part.replaceWith(next); // never a form that is being filled in
  }
}
