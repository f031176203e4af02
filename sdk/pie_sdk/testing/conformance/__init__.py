"""The conformance suite for providers of the `scene` namespace."""

from pie_sdk.testing.conformance.report import SceneFinding, SceneReport
from pie_sdk.testing.conformance.suite import check_scene

__all__ = ["SceneFinding", "SceneReport", "check_scene"]
