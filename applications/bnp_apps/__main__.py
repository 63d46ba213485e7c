import sys

from bnp_apps.cli import main

sys.exit(main())
