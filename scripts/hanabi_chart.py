"""Draws docs/hanabi.svg from the three machines' exact sheets. `./dev screenshots` runs it."""

from html import escape
from pathlib import Path
from typing import Any

from casino.backoffice import charts
from casino.backoffice.charts import Series
from games.sdk.testing import shipped

FILE = Path(__file__).resolve().parent.parent / "docs" / "hanabi.svg"
COLOURS = {"hanabi-low": "#0891b2", "hanabi": "#7c3aed", "hanabi-high": "#d97706"}
WINNING_BANDS = slice(1, -1)


def svg() -> str:
    chances, returns, legend = [], [], []
    for place, (slug, colour) in enumerate(COLOURS.items()):
        sheet = shipped(slug).sheet
        [bet], bands = sheet.bets, next(each.rows for each in sheet.breakdowns if each.is_distribution)[WINNING_BANDS]
        chances.append(Series(slug, [float(row.probability or 0) for row in bands]))
        returns.append(Series(slug, [float((row.probability or 0) * (row.mean_prize or 0)) for row in bands]))
        hits = float(bet.hit_rate or 0)
        words = f"■ {slug}: {hits:.0%} of spins win, ×{bet.rtp / hits:.1f} on average"
        legend.append(f'<text x="{20 + 370 * place}" y="270" fill="{colour}">{words}</text>')
    labels = [row.label for row in bands]
    plots = (
        _plot(charts.chart("How often a spin wins so many stakes", labels, chances, show=charts.percent), 0),
        _plot(charts.chart("What those wins add to the return", labels, returns, show=charts.percent), charts.WIDTH),
    )
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1120 285" font-family="sans-serif" font-size="14">'
    return "\n".join([opening, '<rect width="1120" height="285" fill="white"/>', *plots, *legend, "</svg>\n"])


def _plot(chart: dict[str, Any], left: int) -> str:
    colours = list(COLOURS.values())
    parts = [f'<text x="{charts.LEFT}" y="-6" font-weight="bold">{chart["title"]}</text>']
    for y, text in chart["ticks"]:
        parts.append(f'<path d="M{charts.LEFT} {y}H{charts.RIGHT}" stroke="#ddd"/>')
        parts.append(f'<text x="{charts.LEFT - 6}" y="{y + 5}" text-anchor="end">{text}</text>')
    parts += (f'<text x="{x}" y="212" text-anchor="middle">{escape(text)}</text>' for x, text in chart["labels"])
    bar = '<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}"/>'
    parts += (bar.format(fill=colours[each["colour"]], **each) for each in chart["bars"])
    return "\n".join([f'<g transform="translate({left} 26)">', *parts, "</g>"])


def write() -> None:
    FILE.write_text(svg(), encoding="utf-8")
