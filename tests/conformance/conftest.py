import sys
from pathlib import Path

# The specimens are imported by name, here and by the servers that the tests launch.
sys.path.insert(0, str(Path(__file__).parent))
