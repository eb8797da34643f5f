"""Finding and tagging photos by words, word arithmetic and example."""

import lazy_loader

# The names in __init__.pyi are imported on first use, since most of them bring torch with them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
