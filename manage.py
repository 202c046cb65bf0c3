#!/usr/bin/env python
from loquela.cli import main

if __name__ == "__main__":
    main()
