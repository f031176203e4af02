"""The record of applied calls, and taking them back."""
