# test_dice.py
import pytest

from pie_sdk.testing import ScriptedModel, run_host


@pytest.mark.trio
async def test_the_model_can_roll():
    script = [{"tool_calls": [{"name": "roll_die", "arguments": {"sides": 20}}]}, {"text": "Rolled."}]
    with ScriptedModel(script) as model:
        async with run_host(workers=["dice", "llm"], model=model, env={"PYTHONPATH": "."}) as host:
            await host.kill("dice")
            await host.call("chat_send", {"text": "Roll a d20", "wait": True})
            assert "rolled" in model.requests[1]["messages"][-1]["content"]
