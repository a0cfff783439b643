"""The one training loop, and what it trains."""

import os

# On a GPU, transformers would download unpinned kernels from its hub and run them.
os.environ.setdefault("USE_HUB_KERNELS", "NO")
