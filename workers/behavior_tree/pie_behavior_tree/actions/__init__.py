"""Sending the trees' actions to the peers that have registered them."""
