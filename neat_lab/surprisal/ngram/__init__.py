"""Back-off n-gram models: estimation, ARPA files and scoring."""

FILE_NAME = "ngram.safetensors"
