"""A turn's events on a terminal: Markdown, drawn as it arrives."""

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.markdown import Markdown
from rich.segment import Segment, SegmentLines
from rich.spinner import Spinner
from rich.text import Text

from pie_cli.chat.printer import Printer
from pie_cli.terminal import plain

# rich's own parser takes `List<int>` for HTML, and drops it.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])


class MarkdownPrinter(Printer):
    """Prints a reply as Markdown. Only its last block is redrawn, so a long one scrolls like any other text."""

    def __init__(self, console: Console | None = None) -> None:
        super().__init__()
        self._console = console or Console()
        self._unfinished = ""
        self._spinner = Spinner("dots", style="dim")
        self._live: Live | None = None

    def write(self, markdown: str) -> None:
        self._unfinished += markdown
        if "\n" in markdown:
            finished, self._unfinished = _split_last_block(self._unfinished)
            self._print(finished)
        self._go_live()

    def busy(self, activity: str) -> None:
        self._spinner.text = Text(f"{plain(activity)} (Ctrl-C aborts)", style="dim")
        self._go_live()

    def settle(self) -> None:
        rest, self._unfinished = self._unfinished, ""
        if self._live:
            self._live.stop()
            self._live = None
        self._print(rest)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # What has scrolled off the top cannot be redrawn.
        yield SegmentLines(self._lines(self._unfinished)[-max(1, console.height - 2) :], new_lines=True)
        yield self._spinner

    def _go_live(self) -> None:
        if not self._live:
            self._live = Live(
                self,
                console=self._console,
                transient=True,
                refresh_per_second=10,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()

    def _print(self, markdown: str) -> None:
        if lines := self._lines(markdown):
            self._console.print(SegmentLines([*lines, []], new_lines=True))

    def _lines(self, markdown: str) -> list[list[Segment]]:
        document = Markdown("", hyperlinks=False)
        document.parsed = _PARSER.parse(plain(markdown))
        lines = self._console.render_lines(document, pad=False)
        while lines and not Segment.get_line_length(lines[0]):
            del lines[0]
        # Parsing can make control characters out of none: a link's `%1b` is shown decoded.
        return [[Segment(plain(segment.text), segment.style) for segment in line] for line in lines]


def _split_last_block(markdown: str) -> tuple[str, str]:
    """The blocks that no later text can change, and the rest. Half a line may yet turn out to be anything."""
    lines = markdown.split("\n")
    tokens = _PARSER.parse(plain("\n".join(lines[:-1]) + "\n"))
    start = max((token.map[0] for token in tokens if token.level == 0 and token.map), default=0)
    return "\n".join(lines[:start]), "\n".join(lines[start:])
