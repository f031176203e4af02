"""The package's journal keeps recent turns whole."""

import pytest
import trio

from end_to_end.undo.turns import create, destroy, move, studio
from unity_rig import attached_editor

pytestmark = pytest.mark.heavy


async def test_a_turn_is_rewound_after_more_edits_than_are_kept_and_a_reload():
    async def drag():
        for x in range(70):
            await work.call(*move("Crate", x))

    async with studio("scene") as work, attached_editor(work.host) as editor:
        for name in ("Boss", "Crate"):
            await work.call(*create(name))
        await work.turn("one", destroy("Nothing"), destroy("Boss"))
        async with trio.open_nursery() as nursery:
            for _ in range(30):
                nursery.start_soon(drag)
        await editor.tell("reload")  # The journal is trimmed as it is opened.
        await editor.finish_reload()
        await work.rewind("one")
        assert sorted(await work.names()) == ["Boss", "Crate"]
