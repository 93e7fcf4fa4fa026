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

export const coins = (amount) => `${amount.toLocaleString("en")} coin${amount === 1 ? "" : "s"}`;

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
