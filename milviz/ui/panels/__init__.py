"""The larger parts of a page."""
