"""Asking the trees of a playtest's world what went wrong in them."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.trees import TreeReview
from pie_sdk import Client


async def review_trees(client: Client, world: str) -> TreeReview:
    try:
        return TreeReview.model_validate(await client.call("behavior_tree_review", {"world": world}))
    except PieError as error:
        if error.code != ErrorCode.UNKNOWN_CAPABILITY:  # A project that has trees gets no copy without their worker.
            raise
        return TreeReview()
