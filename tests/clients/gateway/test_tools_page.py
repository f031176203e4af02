import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs" / "reference"

# Neither may grow after the first release: any other name may be a project's own tool by then.
RESERVED = ("pie_", "behavior_tree_", "chat_", "model_", "scene_", "script_", "session_", "voice_")
FIRST_RELEASES_OTHERS = """
ask_user_multi audit_export audit_read bash call_undo character_set command_list command_run confirmation_answer
confirmation_list confirmation_request edit_file engine_list engine_release events_read extensions_list
extensions_reload find_files frame_join frame_next frame_wake grep_text health instructions_get instructions_set
list_dir llm_complete llm_disconnect log_read manage_todo_list manifest mod_list mod_load mod_perf mod_unload
mods_enter_world person_attend play_input play_pause play_start play_step play_stop playtest_list playtest_run
project_init project_inspect project_trust prompt_context question_answer question_list read_file refresh set_config
skills_bundle skills_install skills_lint skills_list skills_reload timeline_read todo_list token_create tool_call
tool_configure tool_search turn_diff turn_rewind unity_chat_get_messages unity_chat_get_state unity_log_read
unity_project_inspect unity_refresh unity_scene_object_edit unity_scene_object_inspect unity_scene_query
unity_screenshot unity_script_cancel unity_script_run unity_script_start unity_script_status unity_tool_call
web_fetch web_search worker_list worker_log worker_restart world_copy world_info write_file
"""


def test_the_tools_page_is_up_to_date(tmp_path):
    subprocess.run([sys.executable, DOCS.parent / "generate_tools.py", tmp_path / "tools.md"], check=True)
    fresh, committed = ((folder / "tools.md").read_text(encoding="utf-8") for folder in (tmp_path, DOCS))
    assert committed == fresh, "docs/reference/tools.md is stale. Run: python docs/generate_tools.py"


def test_a_new_built_in_capability_has_a_reserved_name_and_so_displaces_no_projects_tool():
    promise = (DOCS / "compatibility.md").read_text(encoding="utf-8").partition("## Reserved names")[2]
    assert tuple(re.findall(r"`(\w+_)`", promise.partition("\n## ")[0])) == RESERVED
    built_in = re.findall(r"^### (\w+)$", (DOCS / "tools.md").read_text(encoding="utf-8"), re.MULTILINE)
    others = {name for name in built_in if not name.startswith(RESERVED)}
    assert others == set(FIRST_RELEASES_OTHERS.split()), f"A new capability's name begins with one of {RESERVED}."
