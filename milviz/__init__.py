"""Multi-instance learning: everything the dashboard computes, without the dashboard."""

import pkgutil

import lazy_loader

# The names are listed in __init__.pyi and loaded on first use: scikit-learn alone takes a second to import.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)

# Without the subpackages, or `from milviz import *` would overwrite a variable such as `distances`.
_subpackages = {module.name for module in pkgutil.iter_modules(__path__)}
__all__ = [name for name in _names if name not in _subpackages]
