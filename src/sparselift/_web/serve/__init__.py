"""A classifier or an index behind a JSON API."""
