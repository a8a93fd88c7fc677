"""Parts that know nothing of games or experts: pytrees, numerics, the engine, verdicts."""
