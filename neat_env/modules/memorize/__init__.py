"""The frozen networks of the Memorize task: a reader that predicts words, and a decoder (section 4)."""
