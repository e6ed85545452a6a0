"""Each column or array gets a role: by the user's choice, the layout, its name, and last its values."""
