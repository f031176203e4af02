"""A chat turn in a terminal, for `piehost ask` and `piehost chat`: the line editor and the printers."""
