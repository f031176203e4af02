"""Peers, what they provide, what has happened, and the processes behind them."""
