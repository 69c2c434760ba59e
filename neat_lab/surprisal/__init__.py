"""Surprisal of read, skipped and upcoming words, from n-grams, grammars, transformers and NEAT's reader."""
