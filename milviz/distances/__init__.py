"""Distances between bags."""
