"""Links between the admin's pages."""

from django.contrib.admin.utils import quote
from django.db.models import Model
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString


def page_url(row: Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[quote(row.pk)])


def link(row: Model, text: object = None) -> SafeString:
    return format_html('<a class="link" href="{}">{}</a>', page_url(row), text or row)
