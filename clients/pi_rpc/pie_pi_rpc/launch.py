"""Pi's launch flags, as far as they choose the model and the first session."""

from dataclasses import dataclass

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.sessions import SessionList
from pie_pi_rpc.commands import session_file
from pie_pi_rpc.model_patterns import in_scope, split_level
from pie_pi_rpc.session import PiSession


@dataclass(frozen=True)
class LaunchOptions:
    """The values of those flags."""

    provider: str | None = None
    model: str | None = None
    thinking: str | None = None
    api_key: str | None = None
    models: tuple[str, ...] = ()
    session: str | None = None
    session_id: str | None = None
    fork: str | None = None
    resume_latest: bool = False
    stored: bool = True
    attached: bool = False
    name: str | None = None


async def open_first_session(session: PiSession, launch: LaunchOptions) -> None:
    await _choose_model(session, launch)
    if launch.fork:
        await session.switch("session_fork", {"sessionId": launch.fork, "newSessionId": launch.session_id})
    elif given := launch.session:
        await session.open(session_file(given) if given.endswith(".jsonl") or "/" in given else given)
    elif earlier := await _earlier_session(session, launch):
        await session.switch("session_resume", {"sessionId": earlier})
    else:
        await session.switch("session_new", {"sessionId": launch.session_id}, fresh=True)
    if launch.name:
        await session.call("session_rename", name=launch.name)


async def _earlier_session(session: PiSession, launch: LaunchOptions) -> str | None:
    if not (launch.session_id or launch.resume_latest):
        return None
    sessions = SessionList.model_validate(await session.client.call("session_list", {"limit": 10_000})).sessions
    wanted = (each for each in sessions if (each.session_id == launch.session_id if launch.session_id else each.title))
    return next((each.session_file for each in wanted), None)


async def _choose_model(session: PiSession, launch: LaunchOptions) -> None:
    model, level = split_level(launch.model or "")
    if launch.models and not model:
        scoped = in_scope(await session.known_models(), launch.models)
        model, level = next(iter(scoped.items()), (launch.models[0], None))
    thinking = launch.thinking or level
    if launch.api_key:
        provider = launch.provider
        if not provider and model and "/" in model:
            provider, _, model = model.partition("/")
        config = {"apiKey": launch.api_key, "provider": provider, "model": model or None}
        chosen = await session.client.call("set_config", config)
        model = f"{chosen['provider']}/{chosen['id']}"
    elif launch.provider and model:
        model = model if model.startswith(f"{launch.provider}/") else f"{launch.provider}/{model}"
    elif launch.provider:
        known = await session.known_models()
        if not (model := next((each.reference for each in known if each.provider == launch.provider), "")):
            raise PieError(ErrorCode.MODEL_NOT_FOUND, f'There is no profile "{launch.provider}". See `piehost model`.')
    session.flags = {key: value for key, value in (("model", model), ("thinkingLevel", thinking)) if value}
