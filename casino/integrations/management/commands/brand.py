"""casino brand"""

import json
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from casino.core import clock, files
from casino.core.commands import CasinoCommand
from casino.core.staff_log import COMMAND_LINE
from casino.integrations import brand_documents, brand_files, endpoints
from casino.integrations.models import EndpointKind
from casino.players.brands import require_brands
from casino.players.models import Brand
from games.seeds.vault import require_right_keys


class Command(CasinoCommand):
    help = "Create or update a brand from its file, or print the file of one."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        apply = actions.add_parser("apply", help="make the brand what the file says, and print its keys")
        apply.add_argument("file", metavar="FILE", type=Path)
        actions.add_parser("show", help="print a brand as a file that `apply` takes").add_argument(
            "slug", metavar="SLUG"
        )

    def handle(self, *, action: str, **options: Any) -> None:
        if action == "show":
            require_brands([options["slug"]])
            document = brand_documents.document_of(Brand.objects.get(slug=options["slug"]))
            self.stdout.write(json.dumps(document, indent=2))
            return
        document = files.read_document(options["file"], brand_documents.MOST_MEBIBYTES)
        require_right_keys()
        try:
            brand = brand_files.apply(document=document, staff=COMMAND_LINE, now=clock.now())
        except brand_files.InvalidBrand as invalid:
            self.report_problems(options["file"], invalid.problems)
            self.found_something()
        secret, public_key = (endpoints.secret_of(brand.slug, kind) for kind in EndpointKind)
        self.stdout.write(json.dumps({"slug": brand.slug, "webhook_secret": secret, "wallet_public_key": public_key}))
