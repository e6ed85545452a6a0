"""Controls, notices, charts and tables: the small parts of a page."""
