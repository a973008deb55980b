"""List how each command's output differs from its snapshot, and rewrite the snapshots if asked.

python -m tests.snapshots [--update [numbers|sentences]]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from tests.conftest import ROOT  # Importing it also keeps litellm off the network.
from tests.snapshots import store
from tests.snapshots.cases import CASES, write_inputs


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.snapshots")
    parser.add_argument("--update", nargs="?", const="all", choices=[*store.KINDS, "all"])
    update = parser.parse_args().update
    data = Path(os.environ.get("JUDGEKIT_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
    still_differs = False
    with tempfile.TemporaryDirectory() as inputs:
        write_inputs(data, Path(inputs))
        for name in CASES:
            for file, content in store.take(name, inputs).items():
                if found := store.differences(file, content):
                    print(file, *found, sep="\n  ")
                if update in ("all", Path(file).parent.name):
                    store.write(file, content)
                elif found:
                    still_differs = True
    return int(still_differs)


sys.exit(main())
