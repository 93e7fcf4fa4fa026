"""An upload that waits for approval, and a campaign."""

import io
from datetime import date

from django.db import transaction

from casino.core import clock
from casino.integrations.uploads import approvals, player_files
from casino.integrations.uploads.jobs import Job
from casino.players.models import Brand
from games.rounds import campaigns


def upload_and_campaign(slug):
    """Return the addresses of their pages in the admin."""
    brand, now = Brand.objects.get(slug=slug), clock.now()
    asked = {"name": f"For {slug}", "game": "bingo", "bet": {"stake": 10}, "count": 1, "last_day": date(2099, 1, 1)}
    terms = campaigns.make_terms(brand, currency=brand.currency().code, **asked)
    job, file = Job(brand, terms, "tests"), player_files.read_ids(io.BytesIO(b"external_id\nsomeone"))
    upload = approvals.ask(job, file, job.run(file.rows, dry_run=True), file_name="ids.csv", reason="Tests", now=now)
    with transaction.atomic():
        campaign = campaigns.start(brand, terms, now)
    return f"integrations/upload/{upload.id}/", f"rounds/campaign/{campaign.id}/"
