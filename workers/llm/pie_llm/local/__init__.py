"""Models that run on this machine, in llama.cpp."""
