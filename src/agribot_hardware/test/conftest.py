import sys
from pathlib import Path

# For the fake devices and the manager, which several test files share.
sys.path.insert(0, str(Path(__file__).parent))
