"""The stream of Ollama's own chat API: a JSON object on each line. No I/O."""

from typing import Any

from pie_contracts.agent.messages import AssistantMessage, Usage
from pie_contracts.bus.codec import to_json
from pie_llm.apis.decoding import Shape, Tokens, read_event
from pie_llm.faults import fault, overflow, stream_fault
from pie_llm.reply import Reply


class _Function(Shape):
    name: str = ""
    arguments: Any = None


class _Call(Shape):
    id: str = ""
    function: _Function


class _Message(Shape):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[_Call] | None = None


class _Line(Shape):
    message: _Message | None = None
    done: bool = False
    done_reason: str | None = None
    prompt_eval_count: Tokens = 0
    eval_count: Tokens = 0
    error: Any = None


class OllamaDecoder:
    def __init__(self, reply: Reply) -> None:
        self.done = False
        self._reply = reply
        self._cut_off = False

    @property
    def whole(self) -> bool:
        return self.done

    def feed(self, data: str, event: str = "message") -> None:
        if self.done:
            return
        line, reply = read_event(_Line, data, event), self._reply
        if line.error:
            raise stream_fault(data)
        message = line.message or _Message()
        if message.thinking:
            reply.write("thinking", message.thinking)
        if message.content:
            reply.write("text", message.content)
        for call in message.tool_calls or ():
            block = reply.begin("toolCall")
            block.id, block.name = call.id, call.function.name
            reply.extend(block, to_json(call.function.arguments))
        if line.done:
            self.done, self._cut_off = True, line.done_reason == "length"
            reply.usage = Usage(input=line.prompt_eval_count, output=line.eval_count)

    def finish(self) -> AssistantMessage:
        if not self.done:
            raise fault("The stream ended before the reply did.", retryable=True)
        usage, window = self._reply.usage, self._reply.info.context_window
        # A prompt that is exactly as long as the window has been cut to it.
        if usage.input == window or (self._cut_off and usage.input + usage.output >= window):
            raise overflow(f"The conversation filled the {window:,} tokens that Ollama gives this model.")
        return self._reply.finish(cut_off=self._cut_off)
