"""AutoMIL: weigh methods of different families by cross-validation inside the training bags."""
