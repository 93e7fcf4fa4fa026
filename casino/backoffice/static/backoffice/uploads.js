// Looks after each file field that has `data-most-kibibytes`. It refuses a larger file on the form, before anything is
// sent, and says that work is under way once a file has been sent.

const inWords = (kibibytes) =>
  kibibytes < 1024 ? `${Math.ceil(kibibytes)} KiB` : `${Math.ceil((10 * kibibytes) / 1024) / 10} MiB`;

for (const field of document.querySelectorAll("input[data-most-kibibytes]")) {
  const most = Number(field.dataset.mostKibibytes);
  const problem = Object.assign(document.createElement("small"), { className: "warning", role: "alert" });
  const progress = Object.assign(document.createElement("small"), { role: "status" });
  field.closest("label").append(problem);
  field.form.append(progress);

  const checkSize = () => {
    const size = (field.files[0]?.size ?? 0) / 1024;
    problem.textContent = size > most ? `This file has ${inWords(size)}, and may have at most ${inWords(most)}.` : "";
    field.setCustomValidity(problem.textContent);
  };
  field.addEventListener("change", checkSize);

  addEventListener("submit", (event) => {
    if (event.target === field.form && field.files.length && !event.defaultPrevented) {
      progress.textContent = `Reading ${field.files[0].name}… A large file can take a minute.`;
    }
  });

  // Back brings the page up again as it was left, with its file still chosen.
  addEventListener("pageshow", () => {
    progress.textContent = "";
    checkSize();
  });
}
