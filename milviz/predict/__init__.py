"""Methods that predict a bag's label."""

import lazy_loader

# So that the two tables are there after a bare `import milviz`.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["learners", "methods"])
