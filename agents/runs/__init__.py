"""A run: its configuration, its folder, the training loop and what it logs."""
