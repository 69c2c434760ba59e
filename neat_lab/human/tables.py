"""A comparison as tables for people to read."""

import pandas as pd

from neat_lab.human.comparison import Comparison
from neat_lab.human.scores import REFERENCES


def comparison_tables(comparison: Comparison) -> dict[str, pd.DataFrame]:
    """The exclusions, Table 1, the paired differences and the gains, each under its title."""
    table, rows = comparison.table, comparison.rows
    differences = [f"{measure}_vs_{name}" for measure in ("perplexity", "accuracy") for name in REFERENCES]
    gains = table.dropna(subset="gain_millinats")
    scored = (
        f"Fixations on {rows['text_id'].nunique():,} test texts ({len(rows):,} rows, fixation rate "
        f"{rows['fixated'].mean():.3f}), calibrated on {comparison.development_rows:,} development rows"
    )
    tables = {
        "Exclusions": comparison.exclusions,
        scored: table[["predictor", "perplexity", "accuracy", "f_fixation", "f_skip", "correlation"]],
        "Differences from length and from frequency, with 95% intervals over texts (lower perplexity is better)": table[
            ["predictor"]
        ].assign(**{name: with_interval(table, name, 3) for name in differences}),
        "Held-out log-likelihood gain when added to length and frequency, in thousandths of a nat a row": gains[
            ["predictor"]
        ].assign(gain_millinats=with_interval(gains, "gain_millinats", 2)),
    }
    return {title: own for title, own in tables.items() if len(own)}


def with_interval(table: pd.DataFrame, column: str, decimals: int) -> list[str]:
    """Each value of a column, signed, and followed by its interval if it has one."""
    return [
        f"{value:+.{decimals}f}"
        + ("" if pd.isna(low) or low == high else f" [{low:+.{decimals}f}, {high:+.{decimals}f}]")
        for value, low, high in table[[column, f"{column}_low", f"{column}_high"]].itertuples(index=False)
    ]
