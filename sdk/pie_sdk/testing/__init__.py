"""For your own tests: a real host in a scratch folder, and a model that says what you tell it to."""

from pie_sdk.testing.host import Host, run_host
from pie_sdk.testing.scripted_model import ScriptedModel

__all__ = ["Host", "ScriptedModel", "run_host"]
