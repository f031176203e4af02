"""python benchmarks/faults --faults 1000 --seed 1"""

import sys
from pathlib import Path

del sys.path[0]  # Python put this folder there, and the package is found from above it.
sys.path.insert(0, str(Path(__file__).parents[1]))

from faults.command import main  # noqa: E402

main()
