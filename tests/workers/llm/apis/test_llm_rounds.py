from pie_contracts.agent.messages import AssistantMessage, Image, Text, ToolCall, ToolResultMessage, UserMessage
from pie_contracts.workers.llm import Complete, ModelInfo
from pie_host_models.servers import Server
from pie_llm.abilities.compat import Compat
from pie_llm.apis.openai_chat import EncodedHistory, encode
from pie_llm.endpoint import COMPLETIONS, Endpoint


def test_a_history_encoded_round_by_round_is_the_same_as_one_encoded_at_once():
    info = ModelInfo(provider="p", id="m", name="m", api=COMPLETIONS, input=["image"], context_window=9, max_tokens=9)
    compat = Compat(cache_control_format="anthropic", requires_assistant_after_tool_result=True)
    endpoint = Endpoint(info, Server("http://127.0.0.1:1"), compat)
    reply = AssistantMessage(content=[ToolCall(id="again", name="look")])
    seen = [Text(text="seen"), Image(data="AA==", mime_type="image/png")]
    result = ToolResultMessage(tool_call_id="again", tool_name="look", content=seen)
    history = [UserMessage(content="go"), reply, result, reply, result, UserMessage(content="steer"), reply, result]
    for ends in (1, 3, 6, 8), range(1, 9):
        requests = [Complete(messages=history[:end]) for end in ends]
        earlier = EncodedHistory()
        in_turn = [encode(request, endpoint, earlier) for request in requests]
        assert in_turn == [encode(request, endpoint) for request in requests]
