"""Evenhand: the Django project, its interfaces, and its players."""
