#!/usr/bin/env python
"""The `valab` command, for use in a checkout."""

from labsite.cli import main

if __name__ == "__main__":
    main()
