"""A ready-made character: a skinned model with clips, which is generated here."""
