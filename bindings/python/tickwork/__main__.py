"""`python -m tickwork` is the command."""

import sys

from ._command import main

if __name__ == "__main__":
    # `-m` has put the current folder first. A model that imported from there would have files that no sweep knows of.
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        del sys.path[0]
    sys.exit(main())
