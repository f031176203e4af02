"""The host's events and entries in Pi's forms, with no host."""

import json

from pie_contracts import Event
from pie_pi_rpc.commands import tree_json
from pie_pi_rpc.events import EventTranslator


def test_a_tree_of_any_depth_is_written():
    entries = [{"type": "message", "id": str(n), "parentId": str(n - 1) if n else None} for n in range(10_000)]
    assert tree_json(entries).endswith("]}" * 10_000 + "]")


def test_a_tree_has_its_branches_and_labels():
    entries = [{"type": "message", "id": "0", "parentId": None}, {"type": "message", "id": "1", "parentId": "0"}]
    branched = [*entries, {"type": "label", "id": "l", "parentId": "0", "targetId": "1", "label": "here"}]
    children = [{"entry": branched[1], "label": "here", "children": []}, {"entry": branched[2], "children": []}]
    assert json.loads(tree_json(branched)) == [{"entry": branched[0], "children": children}]


def test_executions_end_as_they_finish_and_their_results_follow_in_call_order():
    lines = []
    view = EventTranslator(lines.append)
    calls = [{"type": "toolCall", "id": key, "name": "look", "arguments": {}} for key in "ab"]
    result = {"role": "toolResult", "toolName": "look", "content": [], "isError": False}
    view.feed(
        Event(type="message_end", data={"message": {"role": "assistant", "content": calls, "stopReason": "toolUse"}})
    )
    for kind, key in ("tool_result_held", "b"), ("message_end", "a"), ("message_end", "b"):
        view.feed(Event(type=kind, data={"message": result | {"toolCallId": key}}))
    assert [f"{line['type']} {line.get('message', line)['toolCallId']}" for line in lines[-9:-1]] == [
        *("tool_execution_start a", "tool_execution_start b", "tool_execution_end b", "tool_execution_end a"),
        *("message_start a", "message_end a", "message_start b", "message_end b"),
    ]


def test_an_overflow_reads_as_pis_does():
    lines = []
    view = EventTranslator(lines.append)
    broken, whole = ({"role": "assistant", "content": [], "stopReason": reason} for reason in ("error", "stop"))
    for kind, data in [
        ("message_start", {"message": broken}),
        ("message_end", {"message": broken}),
        ("compaction_start", {"reason": "overflow"}),
        ("compaction_end", {"reason": "overflow", "aborted": False, "result": {}}),
        ("message_start", {"message": whole}),
        ("message_end", {"message": whole}),
        ("turn_end", {}),
    ]:
        view.feed(Event(type=kind, data=data))
    run = ["agent_start", "turn_start", "message_start", "message_end", "turn_end", "agent_end"]
    assert [line["type"] for line in lines] == [*run, "compaction_start", "compaction_end", *run, "agent_settled"]
    assert (lines[5]["willRetry"], lines[7]["willRetry"]) == (False, True)
