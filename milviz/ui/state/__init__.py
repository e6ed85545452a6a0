"""What a visitor has chosen and uploaded, and how the URL follows it."""
