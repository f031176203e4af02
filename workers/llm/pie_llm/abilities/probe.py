"""The request that `model_test` makes: can this model call a tool?"""

from pie_contracts import Capability
from pie_contracts.agent.messages import AssistantMessage, Text, UserMessage
from pie_contracts.workers.llm import Complete


def request(model: str) -> Complete:
    word = {"type": "string", "enum": ["pie", "cake", "tart"]}
    schema = {"type": "object", "properties": {"word": word}, "required": ["word"]}
    tool = Capability(name="report", description="Report one word.", input_schema=schema)
    prompt = UserMessage(content=[Text(text="Report the word pie")])
    return Complete(model=model, system="Answer by calling the tool.", messages=[prompt], tools=[tool])


def passed(reply: AssistantMessage) -> bool:
    return any(call.name == "report" and call.arguments == {"word": "pie"} for call in reply.tool_calls)
