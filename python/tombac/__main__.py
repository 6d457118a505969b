"""`python -m tombac`, and the wheel's `tombac` command: hands over to the program."""

import os
import sys

from ._native import installed


def main() -> None:
    program = installed("program")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
