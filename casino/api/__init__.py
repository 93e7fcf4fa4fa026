"""The REST API. A view validates a request, calls one operation or query, and returns the response."""
