"""What all commands share: a database that is set up, and their exit statuses."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, NoReturn

from django.core.management.base import BaseCommand, CommandParser

from casino.core import schema


class CasinoCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }
    needs_schema: ClassVar[bool] = True

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        return super().create_parser("casino", subcommand.replace("_", "-"), **kwargs)

    def execute(self, *args: Any, **options: Any) -> str | None:
        if self.needs_schema:
            schema.require_current()
        return super().execute(*args, **options)

    def print_json(self, text: str) -> None:
        """Print a JSON document. Where the output is not UTF-8, whatever is not ASCII is written as JSON's escapes."""
        if (self.stdout.encoding or "utf-8").lower() != "utf-8":
            text = re.sub(r"[^\0-~]+", lambda found: json.dumps(found[0])[1:-1], text)
        self.stdout.write(text)

    def found_something(self) -> NoReturn:
        sys.exit(1)

    def report_problems(self, file: Path, problems: Sequence[object]) -> None:
        self.stdout.write(f"{file} has {len(problems)} problem{'s' * (len(problems) > 1)}:")
        for problem in problems:
            self.stdout.write(f"  {problem}")
