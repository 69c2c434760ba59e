"""van Schijndel's "The statistics of the unseen influence reading times". See docs/studies/unseen.md."""
