"""Clustering, and measures of its quality."""
