"""Methods that predict a bag's label."""
