"""Reading what an author wrote. A reader returns checked values or raises one `PieError` that lists every fault.

spec = read_spec({"type": "action", "action": "wave"})  # Immutable, so any number of trees may share it.
values = read_entries([{"key": "hp", "type": "int", "intValue": 3}])  # Or {"hp": 3}. None removes a key.
entries = typed_entries(values)  # Pie's form again.
"""

from pie_host_trees.spec.entries import read_entries, typed_entries
from pie_host_trees.spec.reader import ActionUse, NodeSpec, TreeSpec, read_spec
from pie_host_trees.spec.settings import NODE_TYPES

__all__ = ["NODE_TYPES", "ActionUse", "NodeSpec", "TreeSpec", "read_entries", "read_spec", "typed_entries"]
