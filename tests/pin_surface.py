"""Add what is new in the public surface to surface/pinned.txt. If anything in that is broken, it changes nothing."""

import sys

import trio

from surface import pin
from surface.present import present_surface

if __name__ == "__main__":
    pinned, present = pin.read(), trio.run(present_surface)
    if broken := pin.breaks(pinned, present):
        sys.exit("\n".join(["Nothing was pinned, since these would break users' programs:", *broken]))
    pin.write(present)
    print(f"Pinned {len(pin.additions(pinned, present)):,} names that are new or wider.")
