"""The capabilities that list the models, choose the host's, and ask one a question outside any turn."""

from typing import Any

from pie_contracts import Risk
from pie_contracts.agent.chat import AskModel, CompleteOnce, ModelAnswer
from pie_contracts.agent.messages import text_of
from pie_contracts.workers.llm import COMPLETE, LIST_MODELS, Complete, Configured, ModelConfig, ModelInfo
from pie_kernel.agent.models.selector import thinking_level
from pie_kernel.agent.sessions.entries import SessionOptions
from pie_kernel.agent.tools import AgentTools
from pie_sdk import Call, tool


class HostModelTools(AgentTools):
    """They are the kernel's, and not the llm worker's, because the kernel holds what `set_config` has set."""

    @tool(kind="rpc", ns="chat", read_only=True, summed=True)
    async def model_choices(self) -> Any:
        """As model_list, with what set_config has added."""
        return await self._models.ask_worker(LIST_MODELS, Configured(config=self._models.config))

    @tool(kind="rpc", ns="chat", timeout=0, summed=True)
    async def model_ask(self, args: AskModel, call: Call) -> ModelAnswer:
        """Ask the host's model one question, outside any session. The cost counts towards the caller's budget."""
        model = await self._models.usable(None)
        reply = await self._models.ask_once(model, args.system, args.text, SessionOptions.of(call.stamp).stamp)
        return ModelAnswer(text=text_of(reply), cut_off=reply.stop_reason == "length")

    @tool(kind="rpc", ns="chat", timeout=0, summed=True)
    async def model_complete(self, args: CompleteOnce, call: Call) -> Any:
        """Send messages to a session's model once, and give its reply. The session is left as it was."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            model = await self._models.current(open_session)
        request = Complete(
            model=model.reference if model else self._models.host_model,  # The llm worker says what is missing.
            config=self._models.config,
            thinking_level=thinking_level(open_session, model),
            messages=args.messages,
            tools=args.tools,
        )
        return await call.call(COMPLETE, request)

    @tool(kind="rpc", ns="chat", risk=Risk.HIGH)
    async def set_config(self, args: ModelConfig, call: Call) -> ModelInfo | None:
        """Set the key, provider, model or baseUrl until the host stops. Nothing is written to disk. `{}` clears it."""
        chooses = bool(args.provider or args.model)
        if args.wire() and not args.provider:  # A key is meant for the model in use, which may not be the default.
            async with self._sessions.entered(None, call.stamp) as open_session:
                now = await self._models.current(open_session)
            if now and not (args.model and await self._models.has_its_own_profile(args.model, now)):
                args = args.model_copy(update={"provider": now.provider, "model": args.model or now.id})
        model = await self._models.describe(None, args) if args.wire() else None
        self._models.configure(args if model else None, model if chooses else None)
        if chooses:
            for preferences in self._sessions.preferences.values():
                preferences.model = None
        if model and args.model and (warning := await self._models.warning_if_unlisted(model)):
            self._events.notice(warning)
        return model
