"""A laboratory for reinforcement learning whose reward is a quantum simulation.

The names in __init__.pyi are the public API, and all others are private. Each loads on first use,
so that importing the package is instant.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
