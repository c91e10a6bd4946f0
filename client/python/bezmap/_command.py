"""The binary that the package carries."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).with_name("bin") / "bezmap", ["bezmap", *sys.argv[1:]])
