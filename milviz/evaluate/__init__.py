"""Folds, scores and tuning."""
