"""The instance model: score each instance, and let the highest scores speak for the bag."""
