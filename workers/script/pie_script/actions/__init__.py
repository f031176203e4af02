"""Actions for behavior trees that are written in JavaScript: what mods and extensions have in common."""
