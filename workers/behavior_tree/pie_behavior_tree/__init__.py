"""The behavior_tree worker: runs each world's trees on `pie_host_trees`.

`tools` has the capabilities, `actions` the peers that run the trees' actions, and `authored` the trees that are saved.
"""

from pie_behavior_tree.service import worker

__all__ = ["worker"]
