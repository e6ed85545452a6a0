"""What happens to bags before a method sees them: the check-up, remedies, scaling and summaries."""
