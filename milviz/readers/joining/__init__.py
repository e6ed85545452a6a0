"""Parts -> one dataset: sort them into kinds, stack each kind, then join the kinds by name or by position."""
