"""How to speak each API: a module for each, with its encoder and decoder, and the steps that they share. No network."""
