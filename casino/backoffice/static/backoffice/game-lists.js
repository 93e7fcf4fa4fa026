// Turns each text area that has `data-games` into an ordered list of games, with buttons to add, move and remove them.
// The text area still holds the slugs, one on each line, so the form is sent and restored as any other is.

const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const allGames = [...document.getElementById("games").options];

function enhance(field) {
  const label = field.closest("label");
  const name = label.firstChild.textContent.trim();
  const list = element("ol", { className: "game-list" });
  const adder = element("select", { ariaLabel: `Add a game: ${name}` });
  const slugs = () => field.value.split(/[\s,]+/).filter(Boolean);

  function change(changed) {
    field.value = changed.join("\n");
    field.dispatchEvent(new Event("input", { bubbles: true }));
    draw();
  }

  // `to` is the game's new place, or null to take the game out.
  function mover(slug, text, action, to) {
    const button = element("button", { type: "button", ariaLabel: `${action}: ${slug}`, title: action }, text);
    button.disabled = to === -1 || to === slugs().length;
    button.onclick = () => {
      const others = slugs().filter((each) => each !== slug);
      change(to === null ? others : others.toSpliced(to, 0, slug));
      const same = [...list.querySelectorAll("button:enabled")].find((each) => each.ariaLabel === button.ariaLabel);
      (same ?? adder).focus();
    };
    return button;
  }

  function draw() {
    const chosen = slugs();
    const items = chosen.map((slug, place) =>
      element(
        "li",
        {},
        element("span", {}, slug),
        mover(slug, "↑", "Move up", place - 1),
        mover(slug, "↓", "Move down", place + 1),
        mover(slug, "×", "Remove", null),
      ),
    );
    list.replaceChildren(...items);
    const others = allGames.filter((game) => !chosen.includes(game.value));
    adder.replaceChildren(new Option("Add a game…", ""), ...others.map((game) => new Option(game.text, game.value)));
  }

  adder.onchange = () => adder.value && change([...slugs(), adder.value]);
  field.style.display = "none";
  label.after(list, adder);
  draw();
}

// This runs after the listener in forms.js, which restores what was typed earlier.
addEventListener("DOMContentLoaded", () => document.querySelectorAll("textarea[data-games]").forEach(enhance));
