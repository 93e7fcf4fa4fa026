// The brand whose page this is, if any. Loading this puts on its accent.

export const brand = JSON.parse(document.getElementById("brand").textContent);

if (brand?.accent) document.documentElement.style.setProperty("--brand", brand.accent);
