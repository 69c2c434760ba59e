"""What is built on trained agents."""
