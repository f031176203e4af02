"""The conformance suite for providers of the `scene` namespace."""

from pie_sdk.testing.conformance.report import Finding, SceneReport
from pie_sdk.testing.conformance.suite import check_scene

__all__ = ["Finding", "SceneReport", "check_scene"]
