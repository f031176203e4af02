"""Pin what the user docs show in surface/pinned.txt. A break with no step in the changelog stops it."""

import sys

import trio

from surface import documents, pin
from surface.present import present_surface

if __name__ == "__main__":
    pinned, present = pin.read(), trio.run(present_surface)
    breaks = pin.breaks(pinned, present)
    if refused := documents.without_a_step(breaks, documents.changelog()):
        advice = "Nothing was pinned. These break users' programs: mend them, or give each a step in CHANGELOG.md."
        sys.exit("\n".join([advice, *map(str, refused)]))
    renewed = pin.renewed(pinned, present, documents.shown(present, documents.user_docs()))
    pin.write(renewed)
    for each in breaks:
        print(f"Let through by its step in the changelog: {each}")
    print(f"{len(pin.differences(pinned, renewed)):,} lines changed.")
