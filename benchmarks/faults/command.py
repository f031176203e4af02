"""The command line, and the scratch folder that is kept as evidence when a campaign fails."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

import trio

from faults.campaign import run_campaign
from faults.disk import on_a_tmpfs
from faults.plan import WEIGHTS, plan
from pie_contracts.bus.codec import to_json

_TARGETS = {f"{victim.removesuffix(' client')}:{kind}": (victim, kind) for victim, kind in WEIGHTS}


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python benchmarks/faults", description="Strike a real host, and check its state.")
    parser.add_argument("--faults", type=int, default=1000, help="how many (1000)")
    parser.add_argument("--seed", type=int, default=1, help="chooses the faults and the writes (1)")
    parser.add_argument("--only", nargs="+", default=[], choices=_TARGETS, metavar="VICTIM:KIND", help="as scene:kill")
    parser.add_argument("--no-tmpfs", action="store_true", help="limit the size of files instead of filling a tmpfs")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--mounted", type=Path, help=argparse.SUPPRESS)  # How it runs itself again, on the tmpfs.
    return parser.parse_args()


def main() -> NoReturn:
    options = _parse()
    if sys.platform != "linux":
        sys.exit("The campaign needs Linux.")
    folder = options.mounted or Path(tempfile.mkdtemp(prefix="pie-faults-")).resolve()
    disk = folder / "disk"
    disk.mkdir(exist_ok=True)
    if not (options.mounted or options.no_tmpfs) and (prefix := on_a_tmpfs(disk)):
        os.execvp(prefix[0], [*prefix, sys.executable, *sys.argv, "--mounted", str(folder)])
    passed = False
    try:
        schedule = plan(options.faults, options.seed, [_TARGETS[name] for name in options.only])
        report = trio.run(run_campaign, folder, options.seed, schedule)
        (folder / "report.json").write_text(to_json(report, indent=2))
        print(to_json(report, indent=2) if options.json else report.markdown())
        passed = not report.violations
    finally:
        if not passed:
            for path in *disk.glob("project*"), disk / "home":
                shutil.copytree(path, folder / path.name, ignore=shutil.ignore_patterns("bus"))
            print(f"The history, the project and the home are in {folder}.", file=sys.stderr)
        if options.mounted:
            subprocess.run(["umount", "--lazy", disk], check=True)
        shutil.rmtree(folder if passed else disk)
    sys.exit(0 if passed else 1)
