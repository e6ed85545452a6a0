"""The dashboard's pages. Each has `show(inputs)`: draw its controls, ask for its result, and draw that."""
