"""The package's journal keeps recent turns whole."""

import pytest

from undo.turns import create, destroy, drags, studio
from unity_rig import attached_editor

pytestmark = pytest.mark.heavy


async def test_a_turn_is_rewound_after_more_edits_than_are_kept():
    async with studio("scene", "script") as work, attached_editor(work.host):
        for name in ("Boss", "Crate"):
            await work.call(*create(name))
        await work.turn("one", destroy("Nothing"), destroy("Boss"))
        assert (await work.call(*drags("Crate", 6_100)))["status"] == "completed"
        await work.rewind("one")
        assert sorted(await work.names()) == ["Boss", "Crate"]
