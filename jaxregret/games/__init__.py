"""Games, self-play and what is proved about it."""
