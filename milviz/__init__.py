"""Multi-instance learning: everything the dashboard computes, without the dashboard."""

import lazy_loader

# The names are listed in __init__.pyi and loaded on first use: scikit-learn alone takes a second to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
