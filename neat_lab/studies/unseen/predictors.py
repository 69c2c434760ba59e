"""What is known of each word before anyone reads it: its baseline, its surprisals, and where NEAT looks."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from neat_env.text.sentences import sentence_starts
from neat_lab.human import Corpus
from neat_lab.human.baselines import zipf_frequency
from neat_lab.human.words import normalised_words
from neat_lab.io.stimuli import WORD_COLUMNS
from neat_lab.studies.study import Study, digest, frame_digest, run_digest
from neat_lab.surprisal import LanguageModel, load_model
from neat_lab.surprisal.reader import ReaderModel, neat_readings

FREQUENCIES = ("frequency_before", "frequency", "frequency_after")
WITH_ENTROPY = ("pcfg", "transformer")

_PROBE = "The old reader of the evening news turned a page, and saw that nobody had written it."


class Models:
    """The study's language models, by key, and NEAT's policy. What is slow to compute is kept as a step."""

    def __init__(self, study: Study, ngram: LanguageModel, transformer: LanguageModel | None, run: Path | None) -> None:
        """Leave out the ``transformer`` or NEAT's ``run`` if it is None."""
        self._study, self._run = study, run
        self._run_digest = run_digest(run) if run else ""
        self._models = {"ngram": ngram, "pcfg": load_model("pcfg"), "categorial": load_model("categorial")}
        self.names = {"ngram": "n-gram", "pcfg": "PCFG", "categorial": "categorial grammar"}
        """How tables call each model. No name has a path in it."""
        if transformer:
            name = Path(transformer.name).name
            self._models["transformer"] = transformer
            self.names["transformer"] = "GPT-2" if name == "gpt2" else name
        if run:
            self._models["reader"] = ReaderModel(run=run)
            self.names["reader"] = "NEAT's reader"

    def scores(self, key: str, corpus: Corpus) -> pd.DataFrame:
        """The corpus's words with ``surprisal_bits``, and the entropies of a model ``WITH_ENTROPY``."""
        model = self._models[key]
        compute = partial(model.score, corpus.texts, key in WITH_ENTROPY)
        if key == "ngram":  # quick enough to score anew
            scores = compute()
        else:
            source = self._run_digest if key == "reader" else _model_digest(model)
            scores = self._study.step(f"surprisal-{key}-{source}-{_words_digest(corpus)}", compute)
        return corpus.words[list(WORD_COLUMNS)].join(scores)

    def readings(self, corpus: Corpus, count: int, seed: int) -> pd.DataFrame:
        """NEAT's sampled readings of the corpus's texts."""
        name = f"fixations-{self._run_digest}-{_words_digest(corpus)}-{count}-{seed}"
        return self._study.step(name, partial(neat_readings, corpus.words, self._run, count, seed))


def _model_digest(model: LanguageModel) -> str:
    """Changes with the model's name, and with what it predicts, as when other weights are saved under that name."""
    bits = model.score([_PROBE.split()])["surprisal_bits"].round(3)
    return digest(model.name.encode(), bits.to_numpy().tobytes())


def _words_digest(corpus: Corpus) -> str:
    return frame_digest(corpus.words[list(WORD_COLUMNS)])


def word_baseline(corpus: Corpus) -> pd.DataFrame:
    """For each word: its ``item`` number, ``length``, ``position`` in its sentence, and the ``FREQUENCIES``."""
    positions = [
        np.arange(stop - start)
        for text in corpus.texts
        for start, stop in pairwise([*sentence_starts(text), len(text)])
    ]
    words = corpus.words[list(WORD_COLUMNS)]
    frequency = zipf_frequency(words["word"])
    by_text = frequency.groupby(words["text_id"])
    return words.assign(
        item=np.arange(len(words)),
        length=normalised_words(words["word"]).str.len(),
        position=np.concatenate(positions),
        frequency_before=by_text.shift(1),
        frequency=frequency,
        frequency_after=by_text.shift(-1),
    )
