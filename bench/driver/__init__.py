"""Measures Goliash beside its baselines. scripts/bench installs and starts what each section needs."""
