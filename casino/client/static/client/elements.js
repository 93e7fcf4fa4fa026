// Building elements. Strings always become text, never markup. Attributes and children that are false are left out.

export function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value); // such as `onclick`
    else if (value !== false && value !== undefined) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

const COINS = { code: "COIN", decimals: 0 };
export let currency = COINS;
export const showAmountsIn = (chosen) => (currency = chosen ?? COINS);

// Amounts are whole numbers of a currency's smallest unit. This gives "1,200" of coins, or "12.00" of one with cents.
export const amount = (units, { decimals } = currency) =>
  new Intl.NumberFormat("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals + 3 }).format(`${units}e-${decimals}`).replace("-", "−");

export const coins = (units, of = currency) =>
  `${amount(units, of)} ${of.code === "COIN" ? `coin${units === 10 ** of.decimals ? "" : "s"}` : of.code}`;

// Small numbered grids, each with one line through it. A line is a list of [column, row].
export function lineDiagrams(columns, rows, lines) {
  const diagrams = lines.map((line, index) => {
    const cells = Array.from({ length: columns * rows }, (_, cell) => [cell % columns, Math.floor(cell / columns)]);
    const squares = cells.map(([x, y]) => shape("rect", {
      class: line.some(([column, row]) => column === x && row === y) ? "on" : "", x: x + 0.06, y: y + 0.06, width: 0.88, height: 0.88,
    }));
    return element("li", {}, shape("svg", { viewBox: `0 0 ${columns} ${rows}`, role: "img", "aria-label": `Line ${index + 1}` }, ...squares), index + 1);
  });
  return element("ol", { class: "line-diagrams" }, ...diagrams);
}
