"""Many runs from one command, on the local cores or on a Ray cluster."""
