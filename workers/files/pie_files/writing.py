"""Writing and editing files."""

import os
from collections.abc import Callable

import trio

from pie_contracts import Category, ErrorCode, PieError, Risk, Stamp
from pie_contracts.files import Approve, EditFile, FileWritten, WriteFile
from pie_contracts.messages import Text
from pie_contracts.wire import OWNER
from pie_files.approval import get_approval
from pie_files.edits import apply_edits, diff
from pie_files.ledger import Ledger
from pie_files.reading import check_size, opening, regular_size
from pie_files.roots import Place, Roots
from pie_files.text import counted
from pie_sdk import Call, tool

_MOST_FILE_BYTES = 64 * 1024 * 1024


class Writing:
    roots: Roots
    ledger: Ledger

    def __init__(self) -> None:
        self._turn = trio.Lock()

    @tool(risk=Risk.MEDIUM, category=Category.CODE_GENERATION, journaled=True)
    async def write_file(self, args: WriteFile, call: Call) -> FileWritten:
        """Create a file, with its folders, or replace all of one. To change a part, use edit_file."""
        if args.path.endswith(("/", os.sep)):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{args.path} names a folder. Add the file's name.")
        data = args.content.encode()
        return await self._change(args, call, lambda _: data, f"Wrote {counted(len(data), 'byte')} to {args.path}")

    @tool(risk=Risk.MEDIUM, category=Category.CODE_EDITING, journaled=True)
    async def edit_file(self, args: EditFile, call: Call) -> FileWritten:
        """Replace exact text in a file. The old text must occur once. For several places at once, give `edits`."""
        replacements = args.replacements()

        def edited(before: bytes) -> bytes:
            if (after := apply_edits(before, replacements, args.path)) == before:
                raise PieError(ErrorCode.INVALID_ARGUMENTS, f"The new text is the old, so {args.path} is unchanged.")
            return after

        return await self._change(args, call, edited, f"Made {counted(len(replacements), 'edit')} in {args.path}")

    async def _change(
        self, args: WriteFile | EditFile, call: Call, change: Callable[[bytes], bytes], summary: str
    ) -> FileWritten:
        if recovered := self.ledger.recover(call):
            return recovered

        def plan(place: Place) -> tuple[bytes | None, bytes, str]:
            before = _contents(place, must_exist=isinstance(args, EditFile))
            after = change(before or b"")
            return before, after, diff(before or b"", after)

        approved: Approve | None = None
        while True:  # A person may take long, so other writes go on meanwhile, and this one is then planned again.
            async with self._turn:
                place = self.roots.locate(args.path, args.root, call.stamp, writing=True)
                reason = self._why_ask(place, call.stamp)
                before, after, shown = await trio.to_thread.run_sync(plan, place, abandon_on_cancel=True)
                request = Approve(action=f"write {place.path}", reason=reason, diff=shown) if reason else None
                if request is None or request == approved:
                    result = FileWritten(
                        content=[Text(text=f"{summary}.")],
                        summary=summary,
                        path=args.path,
                        bytes=len(after),
                        created=before is None,
                        diff=shown,
                    )
                    await self.ledger.land(call, place.path, before, after, result)
                    return result
            await get_approval(call, request)
            approved = request

    def _why_ask(self, place: Place, stamp: Stamp) -> str | None:
        if (obeyed := self.roots.why_obeyed(place)) and stamp.role != OWNER:
            raise PieError(ErrorCode.FORBIDDEN, f"Only the project's authors may write {place.given}: {obeyed}.")
        return (obeyed or self.roots.why_foreign(place)) if stamp.origin == "model" else None


def _contents(place: Place, *, must_exist: bool) -> bytes | None:
    with opening(place):
        if not must_exist and not os.path.lexists(place.path):
            return None
        check_size(place.given, regular_size(place), _MOST_FILE_BYTES, "Change it with bash.")
        # A rename would replace it all the same. Perforce marks the files that are not checked out in this way.
        if not (place.path.stat().st_mode & 0o222 and os.access(place.path, os.W_OK)):
            raise PieError(ErrorCode.FORBIDDEN, f"{place.given} is read-only. Check it out or make it writable first.")
        return place.path.read_bytes()
