"""Reading the docs' examples, so that tests can run them."""

import re

from tests.support.folders import ROOT


def page_text(page, section=None):
    """Return a page's text, or only that under one of its second-level headings."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return text.split(f"\n## {section}\n")[1].partition("\n## ")[0] if section else text


def examples(page, language, section=None):
    return re.findall(rf"^```{language}\n(.*?)^```", page_text(page, section), re.DOTALL | re.MULTILINE)
