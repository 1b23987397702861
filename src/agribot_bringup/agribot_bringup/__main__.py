import sys

from agribot_bringup.cli import main

sys.exit(main())
