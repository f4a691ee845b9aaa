"""The labelling page. Only ``routes`` and ``labelling`` know of HTTP."""
