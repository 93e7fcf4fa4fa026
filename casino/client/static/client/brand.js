// The brand whose page this is, if any. Loading this puts on its accent.

export const brand = JSON.parse(document.getElementById("brand").textContent);

// By WCAG's formula for relative luminance, black stands out more than white on any colour above 0.179.
function textColourOn(colour) {
  const [red, green, blue] = colour.match(/\w\w/g).map((hex) => parseInt(hex, 16) / 255)
    .map((level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 ? "black" : "white";
}

if (brand?.accent) {
  document.documentElement.style.setProperty("--brand", brand.accent);
  document.documentElement.style.setProperty("--on-brand", textColourOn(brand.accent));
}
