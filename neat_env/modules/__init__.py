"""The frozen networks: their architectures, pre-training, files and compiled scoring."""
