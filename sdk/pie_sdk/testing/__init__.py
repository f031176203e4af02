"""For your own tests: a real host in a scratch folder, a scripted model, and the suite for scene providers."""

from pie_sdk.testing.conformance import SceneReport, check_scene
from pie_sdk.testing.host import Host, run_host
from pie_sdk.testing.scripted_model import ScriptedModel

__all__ = ["Host", "SceneReport", "ScriptedModel", "check_scene", "run_host"]
