"""The claims of section 5.2, each with a verdict from the study's tables."""

import pandas as pd

from neat_lab.studies.study import Study

SINGLE, AVERAGED = "in single readings", "averaged over readings"

_LEVEL = 0.05
_CONTENT, _FUNCTION = ("ADJ", "ADV", "NOUN", "VERB"), ("ADP", "CONJ", "DET", "PRON", "PRT")
_DEVIANCES = {"first_fixation_ms": (175, 273, 128), "first_pass_ms": (253, 493, 173), "total_ms": (311, 624, 209)}
"""Table 2: restricted, full and random surprisal."""


def of_fixations(study: Study, data: str, table: pd.DataFrame) -> None:
    """Section 5.2.1, from Table 1 indexed by predictor."""
    accuracy, perplexity = 100 * table["accuracy"], table["perplexity"]
    study.claim(
        "5.2.1",
        "NEAT predicts fixations with a lower perplexity than random attention",
        "1.84 against 1.96",
        f"{perplexity['neat']:.3f} against {perplexity['random']:.3f}",
        data,
        table.loc["neat", "perplexity_high"] < perplexity["random"],
    )
    for other, claim, published, holds in (
        ("random", "NEAT is more accurate than random attention", 52.6, accuracy["neat"] > accuracy["random"]),
        (
            "full surprisal",
            "NEAT's accuracy is close to full surprisal's, or above",
            64.1,
            accuracy["neat"] > accuracy["full surprisal"] - 1,
        ),
        ("frequency", "Word frequency is more accurate than NEAT", 67.9, accuracy["neat"] < accuracy["frequency"]),
        ("length", "Word length is more accurate than NEAT", 68.4, accuracy["neat"] < accuracy["length"]),
    ):
        ours = f"{accuracy['neat']:.1f} against {accuracy[other]:.1f}"
        study.claim("Table 1", claim, f"NEAT 63.7 against {published}", f"NEAT {ours}", data, holds)
    study.claim("Table 1", "Supervised models are more accurate than NEAT", "69.5 and 69.9", "", "needs Dundee", None)


def of_reading_times(
    study: Study, data: str, baseline: pd.DataFrame, gains: pd.DataFrame, against_random: pd.DataFrame
) -> None:
    """Section 5.2.2, from the parts of Table 2."""
    by_measure = {name: own.set_index("surprisal") for name, own in gains.groupby("measure")}
    for measure, (restricted, full, random) in _DEVIANCES.items():
        if (own := by_measure.get(measure)) is None:
            continue
        name, (neat, whole) = measure.removesuffix("_ms").replace("_", " "), own["deviance"].iloc[:2]
        predicts = own.loc["restricted", "p"] < _LEVEL and own.loc["restricted", "estimate"] > 0
        found = [
            ("predicts it", f"{restricted}", f"{neat:.1f}", predicts),
            ("trails full surprisal", f"{restricted} against {full}", f"{neat:.1f} against {whole:.1f}", neat < whole),
        ]
        for row in against_random[against_random["measure"] == measure].itertuples():
            published = f"{restricted} against {random}" if row.surprisal == SINGLE else "not given"
            ours = f"{row.restricted:.1f} against {row.random:.1f}, difference [{row.low:.1f}, {row.high:.1f}]"
            found.append((f"beats random surprisal, {row.surprisal}", published, ours, row.low > 0))
        for claim, published, ours, holds in found:
            claim = f"{name.capitalize()} time: restricted surprisal {claim}"
            study.claim("Table 2", claim, f"deviance {published}", f"deviance {ours}", data, holds)
    if (own := by_measure.get("fixated")) is not None:
        claim, least = "No surprisal predicts whether a word is fixated", own["p"].min()
        study.claim("Table 2", claim, "none significant", f"smallest p = {least:.2g}", data, least >= _LEVEL)
        terms = baseline[baseline["measure"] == "fixated"].set_index("term")["estimate"]
        ours, holds = f"{terms['frequency']:.2f} and {terms['length']:.2f}", terms["frequency"] < 0 < terms["length"]
        study.claim(
            "Table 2", "People fixate frequent words less, and long ones more", "-0.86 and 0.28", ours, data, holds
        )


def of_patterns(study: Study, data: str, ratios: pd.Series, previous: pd.DataFrame, rates: pd.DataFrame) -> None:
    """Section 5.2.3."""
    human, neat, frequency = ratios.iloc[:3]
    claim = "People and NEAT fixate a word less often after a fixation"
    study.claim("5.2.3", claim, "ratios 0.85 and 0.81", f"{human:.2f} and {neat:.2f}", data, max(human, neat) < 1)
    claim = "A frequency threshold shows that effect more weakly than NEAT"
    study.claim("5.2.3", claim, "0.91 against 0.81", f"{frequency:.2f} against {neat:.2f}", data, frequency > neat)
    own = previous.loc["neat"]
    claim = "The previous decision improves a model of NEAT's fixations, beyond frequency"
    study.claim("5.2.3", claim, "deviance 4,798", f"deviance {own['deviance']:,.0f}", data, own["p"] < _LEVEL)
    by_tag = rates.set_index("pos")["neat"]
    content, function = by_tag.reindex(_CONTENT).min(), by_tag.reindex(_FUNCTION).max()
    claim = "NEAT fixates every class of content words more than any class of function words"
    ours = f"at least {content:.2f}, against at most {function:.2f}"
    study.claim("Figure 3", claim, "shown", ours, data, None if pd.isna(content - function) else content > function)
