"""Serializer fields that take a value exactly as it was sent. DRF's own fields trim text and coerce numbers."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any
from uuid import UUID

from rest_framework import serializers

from casino.core.documents import MAX_INTEGER, quote
from casino.core.ids import parse_id
from casino.players import usernames


class Whole(serializers.IntegerField):
    def __init__(self, least: int, most: int = MAX_INTEGER, **options: Any) -> None:
        super().__init__(min_value=least, max_value=most, **options)

    def to_internal_value(self, data: Any) -> int:
        if type(data) is not int:
            raise serializers.ValidationError(f"Must be a whole number, not {quote(data)}.")
        return data


class WholeInQuery(Whole):
    def to_internal_value(self, data: Any) -> int:
        return super().to_internal_value(int(data) if re.fullmatch(r"-?[0-9]{1,30}", data) else data)


class Flag(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            raise serializers.ValidationError(f"Must be true or false, not {quote(data)}.")
        return data


class Text(serializers.CharField):
    def __init__(self, least: int, most: int, **options: Any) -> None:
        super().__init__(min_length=least, max_length=most, allow_blank=not least, trim_whitespace=False, **options)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError(f"Must be text, not {quote(data)}.")
        return data


class Line(Text):
    """Text without control characters."""

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        if any(unicodedata.category(character) == "Cc" for character in text):
            raise serializers.ValidationError("Must not hold control characters.")
        return text


class Username(Text):
    def __init__(self) -> None:
        super().__init__(
            1, 150, help_text="Must be letters of any script, digits and . @ + - _, none of them invisible."
        )

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data).strip()  # a phone's keyboard adds a space after a suggested word
        if not usernames.is_allowed(text):
            raise serializers.ValidationError(str(self.help_text))
        return text


class Hex64(Text):
    def __init__(self, **options: Any) -> None:
        help_text = f"{options.pop('help_text', '')} Must be 64 lower-case hex characters.".lstrip()
        super().__init__(64, 64, help_text=help_text, **options)

    def to_internal_value(self, data: Any) -> str:
        if not re.fullmatch("[0-9a-f]{64}", text := super().to_internal_value(data)):
            raise serializers.ValidationError(str(self.help_text))
        return text


class Day(serializers.DateField):
    def to_internal_value(self, data: Any) -> date:
        if not (isinstance(data, str) and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", data)):
            raise serializers.ValidationError(f"Must be a date written as YYYY-MM-DD, not {quote(data)}.")
        try:
            return date.fromisoformat(data)
        except ValueError:
            raise serializers.ValidationError(f"There is no such day as {data}.") from None


class Moment(serializers.DateTimeField):
    def to_internal_value(self, data: Any) -> datetime:
        with suppress(TypeError, ValueError, OverflowError):
            if (moment := datetime.fromisoformat(data)).tzinfo:
                return moment.astimezone(UTC)
        raise serializers.ValidationError(
            f"Must be a time with its offset, as 2027-01-31T14:05:00Z, not {quote(data)}."
        )


class Id(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> UUID:
        if not (isinstance(data, str) and (found := parse_id(data))):
            raise serializers.ValidationError(f"Must be an id that this API gave, not {quote(data)}.")
        return found


class Locale(Text):
    def __init__(self, **options: Any) -> None:
        super().__init__(2, 35, help_text="Must be a language tag, such as pt-BR.", **options)

    def to_internal_value(self, data: Any) -> str:
        if not re.fullmatch("[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8})*", text := super().to_internal_value(data)):
            raise serializers.ValidationError(str(self.help_text))
        return text.replace("_", "-")
