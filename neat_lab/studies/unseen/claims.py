"""The slides' claims, each with the rule that decides it. A verdict rests on the slides' baseline alone."""

from collections.abc import Mapping

import pandas as pd

from neat_lab.studies.study import Study
from neat_lab.studies.unseen import eye_tracking, self_paced
from neat_lab.studies.unseen.fits import SIGNIFICANT, Regression, horizon_claim, verdict

_SKIPPED, _UPCOMING = "Slides: skipped material", "Slides: upcoming material"
_LONG_SACCADES, _SHARE_TOLERANCE = 0.06, 0.01


def eye_tracking_claims(
    study: Study, found: Mapping[str, eye_tracking.Findings], names: Mapping[str, str], data: str
) -> None:
    """A transformer is held to the claims about n-grams."""
    for key, own in found.items():
        name, like = names[key], "pcfg" if key == "pcfg" else "ngram"
        other = "n-gram: " * (key != like)
        values = {measure: value for (of, measure, _), value in eye_tracking.PUBLISHED.items() if of == like}
        gain = own.cumulative.log_likelihood - own.plain.log_likelihood
        helps = gain > 0 and own.added.slows
        ours = (
            f"β {own.plain.estimate:.3f} plain, {own.cumulative.estimate:.3f} cumulative, which changes the "
            f"log-likelihood by {gain:+.1f}; cumulative over plain {own.added}"
        )
        if key == "pcfg":
            claim, published, holds = "does not add", "cumulative adds nothing", not helps
        else:
            claim, published, holds = "adds", "β {plain} plain, {cumulative} cumulative".format(**values), helps
        study.claim(
            _SKIPPED,
            f"Skipped words' {name} surprisal {claim} to the next first pass",
            other + published,
            ours,
            data,
            verdict(holds, own.plain, own.cumulative, own.added),
        )
        study.claim(
            _UPCOMING,
            f"Future {name} surprisal, up to the next fixation, slows the first pass",
            f"{other}β {values['future']}",
            f"β {own.future}; over frequencies and saccade length {own.future_check}",
            data,
            verdict(own.future.slows, own.future),
        )
        if own.horizons:
            ours, best = horizon_claim(own.horizons, 2)
            claim = f"In eye tracking, future {name} surprisal predicts best over 2 words"
            study.claim(_UPCOMING, claim, f"{other}best at 2 (p < 0.001)", ours, data, best)


def saccade_claim(study: Study, lengths: pd.Series, data: str) -> None:
    """``lengths`` are of the moves from each first pass to the next, in words."""
    long = lengths.dropna().gt(2)
    ours = f"{long.mean():.1%} (n = {long.sum():,}) of the moves from one first pass to the next"
    holds = abs(long.mean() - _LONG_SACCADES) <= _SHARE_TOLERANCE
    study.claim(_UPCOMING, "About 6% of saccades go further than 2 words", "6% (n = 3,500)", ours, data, holds)


def self_paced_claims(study: Study, found: self_paced.Findings, names: Mapping[str, str], data: str) -> None:
    """Under one alignment. The published values are of the original one."""
    for name, effect in found.alone.items():
        measure, _, key = name.partition("_")
        value = self_paced.PUBLISHED.get(name)
        published, holds = f"{value:.2f} ms per SD" if value else "not tested with this model", effect.slows
        if measure == "synh":
            claim = "Syntactic entropy (SynH, PCFG) slows self-paced reading"
        elif measure == "future":
            claim = f"The next word's surprisal ({names[key]}) slows self-paced reading"
        else:
            claim, holds = (
                f"Lexical entropy (LexH, {names[key]}) does not predict self-paced times",
                effect.p >= SIGNIFICANT,
            )
            published = "not significant" if key == "pcfg" else published
        ours = f"ms per SD: {effect}; over frequencies {found.checks[name]}"
        study.claim(_UPCOMING, claim, published, ours, data, verdict(holds, effect))
    syntax, words, fine = (found.together[name] for name in ("synh_pcfg", "future_ngram", "future_fine"))
    study.claim(
        _UPCOMING,
        "Uncertainty over both words and syntax slows reading",
        "both significant",
        f"ms per SD in one model: SynH {syntax}, future n-gram {words}",
        data,
        syntax.slows and words.slows,
    )
    study.claim(
        _UPCOMING,
        "Syntactic uncertainty is fine-grained: a finer grammar adds to the other predictors",
        "significant, with a categorial grammar",
        f"ms per SD, with a grammar of split states: {fine}",
        data,
        fine.slows,
    )
    for key in (key for key in ("ngram", "transformer") if key in found.horizons):
        ours, best = horizon_claim(found.horizons[key], 1)
        claim = f"In self-paced reading, future {names[key]} surprisal predicts best over 1 word"
        study.claim(_UPCOMING, claim, "n-gram: " * (key != "ngram") + "best at 1 (p < 0.001)", ours, data, best)


def alignment_claims(
    study: Study, original: self_paced.Findings, corrected: self_paced.Findings, names: Mapping[str, str], data: str
) -> None:
    """Whether the shift of one word makes the future effect. The slides take for granted that nothing does."""
    for key in original.profiles:
        before, after = original.alone[f"future_{key}"], corrected.alone[f"future_{key}"]
        study.claim(
            _UPCOMING,
            f"Most of the next word's effect ({names[key]}) remains once the one-word misalignment is corrected",
            "not examined",
            f"ms per SD: {before} original, {after} corrected",
            data,
            verdict(after.slows and after.estimate > before.estimate / 2, before, after),
        )


def entropy_claim(study: Study, words: pd.DataFrame, data: str) -> None:
    """Eq. 7 makes the next word's surprisal a sample of LexH, so the two should rise together."""
    pair = words[["future_pcfg", "lexh_pcfg"]].dropna()
    (effect,) = Regression("entropy", "future_pcfg", ()).fit(study, pair, "lexh_pcfg")
    future, entropy = pair.mean()
    study.claim(
        "Slides: Eq. 4-7",
        "The next word's PCFG surprisal rises with the entropy over it (LexH)",
        "entropy is expected surprisal",
        f"bits per SD: {effect}; r = {pair.corr().iloc[0, 1]:.2f}; mean {future:.1f} bits against LexH's {entropy:.1f}",
        data,
        effect.slows,
    )
