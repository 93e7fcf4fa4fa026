import re

import pytest

from scripts import strings
from tests.support.folders import ROOT


@pytest.mark.parametrize(
    ("path", "messages"), [pytest.param(*each, id=str(each[0].relative_to(ROOT))) for each in strings.catalogues()]
)
def test_every_string_is_translated_with_its_values_and_compiled(path, messages):
    catalogue = strings.updated(path, messages)
    assert messages
    assert strings.untranslated(catalogue) == []
    assert strings.compiled(catalogue) == path.with_suffix(".mo").read_bytes(), "Run ./dev strings"
    for message in list(catalogue)[1:]:
        pairs = zip(message.id, message.string, strict=True) if message.pluralizable else [(message.id, message.string)]
        for english, translated in pairs:
            assert values_in(translated) == values_in(english), english


def values_in(text):
    return set(re.findall(r"\{\w*\}|%\(\w+\)s", text))
