"""Sections 8.2.2 to 8.2.4: which words the runs attend to. Table 5, and Figures 12 and 13."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from agents.environment import Environment
from agents.policies import Policy
from agents.readings import rollout
from neat_env.text.corpus import TextCorpus
from neat_env.text.entities import Entities
from neat_env.text.sentences import SENTENCE_ENDS, sentence_starts
from neat_env.text.tokens import tokenize
from neat_lab.human.baselines import zipf_frequency
from neat_lab.human.words import normalised_words
from neat_lab.studies import terms
from neat_lab.studies.effects import TEST_COLUMNS, Effect
from neat_lab.studies.interactions import CAPTION, Panel, interaction_figure
from neat_lab.studies.preview import claims
from neat_lab.studies.published import TABLE_5, human_sign
from neat_lab.studies.study import Study
from neat_lab.studies.terms import CONDITIONS, INTERCEPT

PREDICTORS = ("LogWordFreq", "IsNamedEntity", "IsCorrectAnswer", "PositionText", "Condition")

_FIGURES = {
    "figure12": [Panel("probability", "word_index", by) for by in ("frequency", "is_entity")],
    "figure13": [Panel("probability", x, "condition") for x in ("frequency", "is_entity", "is_answer", "word_index")],
}
_NOTE = (
    "A linear model of the logit of fixation probability, on {:,} decisions, with random intercepts for run and item. "
    "Condition is higher in No Preview. Only a significant effect has a sign. The human sign is that of the paper's "
    "Table 4. With no random slopes the errors are far too small for what varies between runs, so runs_agreeing "
    "counts the runs whose own regression has our sign."
)


def report_attention(
    study: Study, readers: Sequence[tuple[Environment, Policy]], texts: int, seed: int, data: str
) -> None:
    """Let each run read some texts in each condition, and analyse its fixation probabilities."""
    corpus = readers[0][0].corpus
    examples = _one_question_each(corpus, texts, seed)
    words = token_rows(corpus, examples)
    logits = study.step("logits", lambda: _logits(readers, examples, seed))
    rows = logits.join(words, on="item", how="inner").reset_index(drop=True)
    rows = terms.coded(rows.assign(probability=expit(rows["logit"])), PREDICTORS)
    data = f"{data}, {len(readers)} runs on {len(examples)} texts"

    fitted, steps = terms.selected_models(study, "table5", rows, ["logit"], PREDICTORS)
    table = table_5(fitted, rows)
    study.table("table5", "Table 5. What NEAT's attention depends on", table, _NOTE.format(len(rows)))
    study.table("table5_selection", "Table 5's forward selection", steps.drop(columns="response"))
    claims.of_table_5(study, data, table.set_index("term"), terms.effects(fitted, "logit"), len(readers))

    patterns = patterns_by_run(rows)
    summary = patterns.groupby("condition", sort=False).agg(["mean", "std"]).T.unstack().rename(columns={"std": "sd"})
    summary = summary.set_axis([" ".join(name) for name in summary.columns], axis=1).rename_axis("measure")
    note = "Of fixation probability over words, without punctuation; means and SDs over runs."
    study.table("correlations", "Section 8.2.4: correlations and rates", summary.reset_index(), note)
    claims.of_patterns(study, data, patterns, words)
    for name, panels in _FIGURES.items():
        study.page.heading(name.replace("figure", "Figure "))
        study.page.figure(name, interaction_figure(rows, panels), CAPTION.format("runs"))


def token_rows(corpus: TextCorpus, examples: np.ndarray) -> pd.DataFrame:
    """A row for each token but punctuation, indexed by its place among all the texts' tokens."""
    parts = []
    for example in examples.tolist():
        words = pd.Series(corpus[example].words, dtype="str")
        has_span_answer = len(corpus.answer_spans_of(example)) > 0
        marks = _marks_of_words(corpus, example) if has_span_answer else _marks_of_tokens(corpus, example)
        columns = {
            "word": words,
            "word_index": words.index,
            "is_entity": marks["is_entity"],
            "is_answer": marks["is_answer"],
            "near_answer": marks.groupby("sentence")["is_answer"].transform("any"),
            "is_early": words.index < len(words) / 2,
        }
        parts.append(pd.DataFrame(columns))
    rows = pd.concat(parts, ignore_index=True)
    rows = rows[[any(map(str.isalnum, word)) for word in rows["word"]]]
    words = normalised_words(rows.pop("word"))
    return rows.assign(frequency=zipf_frequency(words), length=words.str.len())


def _marks_of_tokens(corpus: TextCorpus, example: int) -> pd.DataFrame:
    """``is_entity``, ``is_answer`` and ``sentence``, where a name is one token, and the answer is a name."""
    tokens = corpus.text_tokens(example)
    sentences = pd.Series(corpus[example].words).isin(SENTENCE_ENDS).shift(fill_value=False).cumsum()
    return pd.DataFrame(
        {"is_entity": tokens < 0, "is_answer": tokens == ~corpus.answers[example], "sentence": sentences}
    )


def _marks_of_words(corpus: TextCorpus, example: int) -> pd.DataFrame:
    """The same, where a word is what lies between spaces, and answers are spans. Names are found as for tokens."""
    text = corpus[example]
    marked = Entities(tokenize(text.text)).article
    is_entity, is_answer = np.zeros((2, len(text.spans)), np.bool_)
    for name in marked.entities:
        is_entity |= (text.spans[:, 0] < marked.ends[name]) & (text.spans[:, 1] > marked.starts[name])
    for start, stop in corpus.answer_spans_of(example):
        is_answer[start:stop] = True
    sentences = np.searchsorted(sentence_starts(text.words), np.arange(len(text.spans)), side="right")
    return pd.DataFrame({"is_entity": is_entity, "is_answer": is_answer, "sentence": sentences})


def table_5(fitted: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Our coefficients beside the paper's. A term that only the paper has comes last, with no estimate."""
    ours = fitted.set_index("term")[TEST_COLUMNS]
    by_run = [_regression(run, ours.index) for _, run in rows[["subject", "logit", *PREDICTORS]].groupby("subject")]
    table = ours.assign(
        runs_agreeing=pd.array((np.sign(by_run) == np.sign(ours["estimate"].to_numpy())).sum(0)),
        sign=[Effect(row.estimate, row.se, row.p).sign for row in ours.itertuples(index=False)],
    ).reindex(list(dict.fromkeys([*ours.index, *TABLE_5])))
    return table.assign(
        published=[str(TABLE_5[term]) if term in TABLE_5 else None for term in table.index],
        published_sign=[TABLE_5[term].sign if term in TABLE_5 else None for term in table.index],
        human_sign=list(map(human_sign, table.index)),
    ).reset_index()


def _regression(rows: pd.DataFrame, model_terms: Sequence[str]) -> np.ndarray:
    """The coefficients of an ordinary regression of the logit on these terms."""
    columns = [np.ones(len(rows)) if term == INTERCEPT else rows[term.split(":")].prod(axis=1) for term in model_terms]
    return np.linalg.lstsq(np.column_stack(columns), rows["logit"])[0]


def patterns_by_run(rows: pd.DataFrame) -> pd.DataFrame:
    """Summaries of fixation probability, indexed by ``condition`` and ``subject``."""

    def summarise(reading: pd.DataFrame) -> pd.Series:
        chance, near = reading["probability"], reading["near_answer"]
        correlations = {f"correlation with {name}": chance.corr(reading[name]) for name in ("frequency", "length")}
        rates = {"all words": chance, "the answer's sentences": chance[near], "other sentences": chance[~near]}
        return pd.Series(correlations | {f"rate on {name}": part.mean() for name, part in rates.items()})

    columns = ["probability", "near_answer", "frequency", "length"]
    return rows.groupby(["condition", "subject"], sort=False)[columns].apply(summarise)


def _one_question_each(corpus: TextCorpus, texts: int, seed: int) -> np.ndarray:
    """A random question about each of at most so many random texts."""
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(corpus))
    firsts = shuffled[np.unique(corpus.examples["text"][shuffled], return_index=True)[1]]
    return np.sort(rng.permutation(firsts)[:texts])


def _logits(readers: Sequence[tuple[Environment, Policy]], examples: np.ndarray, seed: int) -> pd.DataFrame:
    """One sampled reading of each text, by each run and in each condition, as in section 8.2.2."""
    lengths = readers[0][0].corpus.lengths[examples]
    text_starts = lengths.cumsum() - lengths
    parts = []
    for subject, (environment, policy) in enumerate(readers):
        envs = environment.make_vec(len(examples))
        rng = np.random.default_rng([seed, subject])
        for condition in CONDITIONS:
            readings = rollout(envs, policy, rng, examples, condition=condition)
            logits = readings.logits.T[readings.mask.T].double().numpy()
            texts, word_indices = readings.mask.T.numpy().nonzero()  # a spent budget leaves a text's last words out
            items = text_starts[texts] + word_indices
            columns = {"subject": subject, "condition": condition, "item": items, "logit": logits}
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)
