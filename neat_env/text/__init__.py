"""From files to corpora: tokens, entities, cloze questions, formats and the cache."""
