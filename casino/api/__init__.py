"""The REST API: it reads requests, calls one operation or query, and writes the response."""
