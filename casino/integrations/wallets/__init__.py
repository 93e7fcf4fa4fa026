"""Playing from an operator's own wallet, after the supplier side of Hub88's public wallet API."""
