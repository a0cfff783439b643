"""The registry's tests' stores. Here the one on a server is used only at full size."""

from registry.conftest import (  # noqa: F401
    embedded,
    empty_database,
    served,
    server,
    server_folder,
    store_for_long_test,
)
