// The picture of a flight: a rising curve, with the multiplier in large figures above it.

import { element, shape, times } from "/static/client/sdk.js";
import { heightAt, ticksTo } from "./curve.js";

const POINTS = 40;
const FEWEST_TICKS = 80; // that the chart is wide enough for, so that a young flight starts in its corner
const LOWEST_CEILING = 200;
const GRID_LINES = [150, 200, 300, 500, 1000, 2000, 5000, 10_000, 50_000, 100_000, 1_000_000];

// Returns the chart's element, and a function that redraws it. The plot is 100 units square, and is stretched to fit.
export function flightChart(rules) {
  const [area, line] = [shape("path", { class: "crash-area" }), shape("path", { class: "crash-line" })];
  const marks = element("div", { class: "crash-marks" });
  const [figure, caption] = [element("p", { class: "crash-figure" }), element("p", { class: "crash-caption" })];
  const plot = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, area, line);
  const picture = element("div", { class: "crash-plot", "aria-hidden": "true" }, plot, marks);
  const chart = element("div", { class: "crash-chart" }, picture, element("div", {}, figure, caption));

  // `ticks` is how far the curve goes, and `look` is "waiting", "flying", "left", "crashed" or "unknown".
  function paint({ ticks, at100, look, text = "", left100, target100 }) {
    const width = Math.max(ticks * 1.08, FEWEST_TICKS);
    const ceiling = Math.max(100 + (heightAt(rules, ticks) - 100) * 1.15, LOWEST_CEILING);
    const heightOf = (multiplier100) => (100 * (multiplier100 - 100)) / (ceiling - 100);
    const placeOf = (time) => [(100 * time) / width, 100 - heightOf(heightAt(rules, time))];
    const points = Array.from({ length: POINTS + 1 }, (_, index) => placeOf((ticks * index) / POINTS));
    line.setAttribute("d", `M${points.join("L")}`);
    area.setAttribute("d", `M${points.join("L")}V100Z`);

    const level = (multiplier100, kind) => mark(kind, [0, 100 - heightOf(multiplier100)], times(multiplier100));
    const isInView = (multiplier100) => heightOf(multiplier100) > 12 && multiplier100 < ceiling;
    marks.replaceChildren(
      ...GRID_LINES.filter(isInView).map((each) => level(each, "crash-level")),
      ...(target100 < ceiling ? [level(target100, "crash-level crash-target")] : []),
      ...(left100 ? [mark("crash-exit", placeOf(Math.min(ticksTo(rules, left100), ticks)))] : []),
      mark("crash-tip", points.at(-1)),
    );
    chart.dataset.look = look;
    figure.textContent = times(at100);
    caption.textContent = text;
  }

  return { chart, paint };
}

function mark(kind, [x, y], text) {
  const node = element("span", { class: kind }, text);
  Object.assign(node.style, { left: `${x}%`, top: `${y}%` });
  return node;
}
