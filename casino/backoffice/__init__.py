"""The admin, for operators, support and auditors."""
