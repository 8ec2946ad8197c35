"""`python -m masksynth`."""

import sys

from masksynth.cli import main

sys.exit(main())
