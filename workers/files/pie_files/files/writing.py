"""Writing and editing files."""

import os
from dataclasses import dataclass

import trio

from pie_contracts import Category, ErrorCode, PieError, Preview, Risk, Stamp
from pie_contracts.agent.messages import Text
from pie_contracts.bus.copies import is_playtest
from pie_contracts.bus.wire import OWNER
from pie_contracts.wording import counted
from pie_contracts.workers.files import EditFile, FileWritten, WriteFile
from pie_files.access.overlay import Overlay
from pie_files.access.roots import ResolvedPath, Roots
from pie_files.access.secret_reads import confirm_read, secret_at
from pie_files.files.checks import check_size, opening, regular_size
from pie_files.files.contents import edited, written
from pie_files.files.reading import MAX_WRITTEN_BYTES
from pie_files.formats.text import valid_unicode
from pie_host_project.files.journaled_writes import JournaledWriter, replaced_contents
from pie_host_project.files.read_tracking import SeenFiles, digest_of
from pie_host_storage.diffs import diff
from pie_sdk import Call, Journal, tool


@dataclass(frozen=True)
class _PlannedWrite:
    place: ResolvedPath
    before: bytes | None
    after: bytes
    preview: Preview
    digests: tuple[str | None, str | None]
    """Of `before` and `after`."""


class WriteTools:
    """The `write_file` and `edit_file` tools."""

    roots: Roots
    overlay: Overlay
    journal: Journal
    file_writer: JournaledWriter
    seen: SeenFiles

    @tool(
        risk=Risk.MEDIUM,
        category=Category.CODE_GENERATION,
        journaled=True,
        undoable=True,
        playtest_safe=True,
        rare_arguments=["root", "encoding"],
    )
    async def write_file(self, args: WriteFile, call: Call) -> FileWritten:
        """Create a file, with its folders, or replace all of one. To change a part, use edit_file."""
        return await self._change(args, call, f"Wrote {counted(len(args.content.encode()), 'byte')} to {args.path}")

    @tool(
        risk=Risk.MEDIUM,
        category=Category.CODE_EDITING,
        journaled=True,
        undoable=True,
        playtest_safe=True,
        depends_on=["read_file"],
        rare_arguments=["root", "edits", "encoding"],
    )
    async def edit_file(self, args: EditFile, call: Call) -> FileWritten:
        """Replace exact text in a file. The old text must occur once."""
        return await self._change(args, call, f"Made {counted(len(args.replacements()), 'edit')} in {args.path}")

    @write_file.prepare
    @edit_file.prepare
    async def _preview(self, args: WriteFile | EditFile, call: Call) -> Preview | None:
        if secret_at(self._place(args, call.stamp), call.stamp):
            return None  # Nothing is worked out from a secret before the yes, which the call itself asks for.
        return (await self._plan(args, call)).preview

    def _place(self, args: WriteFile | EditFile, stamp: Stamp) -> ResolvedPath:
        if args.path.endswith(("/", os.sep)):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{args.path} names a folder. Add the file's name.")
        return self.roots.locate(args.path, args.root, stamp, writing=True)

    async def _plan(self, args: WriteFile | EditFile, call: Call) -> _PlannedWrite:
        place = self._place(args, stamp := call.stamp)
        reason = self.roots.confirmation_reason(place, stamp)
        if is_playtest(stamp.world):  # Nothing runs or obeys what is in an overlay.
            reason = None

        def plan() -> _PlannedWrite:
            before = _contents(self.overlay.top(place, stamp), must_exist=isinstance(args, EditFile))
            digest = digest_of(before)
            if before is None and self.seen.knows(call, place.path) and trio.from_thread.run_sync(self._undone, place):
                self.seen.note_read(call, place.path, None)
            if isinstance(args, EditFile) or before not in (b"", args.content.encode()):  # Or nothing can be lost.
                self.seen.check_write(call, place.path, digest, args.path, whole=isinstance(args, WriteFile))
            if isinstance(args, WriteFile):
                after = written(before, args)
            elif (after := edited(before or b"", args)) == before:
                raise PieError(ErrorCode.INVALID_ARGUMENTS, f"newText equals oldText, so {args.path} is unchanged.")
            shown = place.path if stamp.role == OWNER else place.given
            summary = valid_unicode(f"It would write {shown}{f', and {reason}' if reason else ''}.")
            preview = Preview(summary=summary, risk=Risk.HIGH if reason else None, diff=diff(before or b"", after))
            return _PlannedWrite(place, before, after, preview, (digest, digest_of(after)))

        return await trio.to_thread.run_sync(plan, abandon_on_cancel=True)

    def _undone(self, place: ResolvedPath) -> bool:
        """Whether an undo took the file away. The model is told of that, and may make it again."""
        changes = ((record.files or {}).get(str(place.path)) for record in self.journal._newest_first())
        return (last := next(filter(None, changes), None)) is not None and last.after is None

    async def _change(self, args: WriteFile | EditFile, call: Call, summary: str) -> FileWritten:
        await confirm_read(self._place(args, call.stamp), call)
        while True:  # A person may take long, so other writes go on meanwhile, and this one is then planned again.
            async with self.file_writer.lock:
                plan = await self._plan(args, call)
                if not plan.preview.risk or call.is_confirmed(plan.preview):
                    result = FileWritten(
                        content=[Text(text=f"{summary}.")],
                        summary=summary,
                        path=args.path,
                        bytes=len(plan.after),
                        created=plan.before is None,
                        diff=plan.preview.diff or "",
                    )
                    self.journal.trim(self.journal.last_number)
                    with self.seen.writing(call, plan.place.path, *plan.digests, whole=isinstance(args, WriteFile)):
                        await self._land(call, plan, result)
                    return result
            await call.confirm(plan.preview)

    async def _land(self, call: Call, plan: _PlannedWrite, result: FileWritten) -> None:
        if is_playtest(call.stamp.world):
            self.overlay.write(plan.place, call.stamp, plan.after)
            return
        try:
            await self.file_writer.write(call, plan.place.path, plan.before, plan.after, result)
        except PieError as error:
            if call.stamp.role == OWNER:
                raise
            cause = getattr(error.__cause__, "strerror", None) or "it changed meanwhile, or cannot be stored"
            raise PieError(error.code, f"Cannot write {plan.place.given}: {cause}.") from error


def _contents(place: ResolvedPath, *, must_exist: bool) -> bytes | None:
    with opening(place):
        if must_exist or os.path.lexists(place.path):
            check_size(place.given, regular_size(place), MAX_WRITTEN_BYTES, "Change it with bash.")
        return replaced_contents(place.path, place.given)
