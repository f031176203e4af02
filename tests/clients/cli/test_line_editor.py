import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.input import DummyInput
from prompt_toolkit.output import DummyOutput

from pie_cli.chat.line_editor import LineEditor
from pie_contracts.agent.commands import CommandInfo

SKILLS = CommandInfo(name="skills", usage="/skills [reload]", description="List the skills.")


@pytest.mark.parametrize(("typed", "offered"), [("/", True), ("/sk", True), ("", False), ("see /sk", False)])
def test_a_slash_command_is_offered_only_once_a_line_begins_like_it(tmp_path, typed, offered):
    with create_app_session(DummyInput(), DummyOutput()):
        session = LineEditor(tmp_path / "history", [SKILLS], lambda: None)._messages
        session.default_buffer.reset(Document(typed))
        found = session.completer.get_completions(Document(typed), CompleteEvent())
        shown = [(each.text, each.start_position, each.display_text, each.display_meta_text) for each in found]
    assert shown == ([("/skills", -len(typed), SKILLS.usage, SKILLS.description)] if offered else [])
