"""One function per component: load, call the code below, record."""
