"""Formulas, estimates, comparison and selection."""

import json
import shutil
import subprocess
from itertools import combinations

import mixedlm
import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress

from neat_env import InputError
from neat_lab import stats
from neat_lab.stats import estimation
from neat_lab.stats.formula import label, parse_formula

RANDOM = " + (1 | s) + (1 | i)"


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    s, i = np.divmod(np.arange(20 * 24), 24)
    a, b, c, d = rng.normal(size=(4, len(s)))
    mean = rng.normal(size=20)[s] + 0.7 * rng.normal(size=24)[i] + (0.5 + 0.4 * rng.normal(size=20)[s]) * a
    frame = pd.DataFrame({"s": s, "i": i, "a": a, "b": b, "c": c, "d": d, "f": rng.choice(list("xyz"), len(s))})
    y, z, hit = mean + 0.6 * a * b, mean + 0.5 * c * d, mean + 0.8 * b * c
    noise = rng.normal(size=(2, len(s)))
    return frame.assign(y=y + noise[0], z=z + noise[1], hit=hit > rng.logistic(size=len(s)), half=i % 2)


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("a * b:c", "(Intercept) a b:c a:b:c"),
        ("0 + (a + b) * c", "a b c a:c b:c"),
        ("(a + b + c)^2 - b:a - 1", "a b c a:c b:c"),
        ("a / b + b:a", "(Intercept) a a:b"),
        ("-1 + I(a^2) + `my.col`", "I(a^2) my.col"),
    ],
)
def test_terms_expand_as_in_r(right, terms):
    assert [label(term) for term in parse_formula(f"y ~ {right}").fixed] == terms.split()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y + a", "one ~"),
        ("y ~ a +", "its end where a column"),
        ("y ~ a b", r"put \+ between"),
        ("y ~ a + (1 | s", "its end where '\\)'"),
        ("y ~ a + 1 | s", "own parentheses"),
        ("y ~ poly(a, 2)", "several arguments"),
        ("y ~ bs(a)", "not supported"),
        ("y ~ a^2", r"inside I\(\)"),
        ("y ~ y + a", "both the response"),
        ("y ~ a + (1 | s) + (a | s)", "twice"),
        ("y ~ f + (f || s)", "numeric slopes"),
        ("y ~ a + (1 | s:i)", "from the residual"),
        ("y ~ nothing", "no column 'nothing'"),
        ("y ~ a + I(0 * a)", "constant"),
        ("y ~ a + b + c + I(a - 2 * b + 1)", "collinear with a, b in"),
        ("y ~ log(a)", r"row \d+: log\(a\) is undefined where a is -"),
        ("y ~ factor(a)", "limit of 300"),
        ("y ~ I(2 * y)", "exactly"),
        ("half ~ a + (1 | i)", "exactly"),
        ("y ~ a + (1 | log(a))", "grouped by columns"),
        ("f ~ a", "must be a number"),
        ("y ~ " + "(" * 900 + "a", "limit"),
        ("y ~ " + "*".join("abcdefghijklmnopqrstuvw"), "limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_formula_is_explained(table, formula, message):
    with pytest.raises(InputError, match=message):
        stats.fit(table, formula)


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize("formula", ["y ~ a * b + (1 + a | s) + (1 | i)", "y ~ a + (1 + a || s) + (1 | s:half)"])
@pytest.mark.filterwarnings("ignore:Model is singular")
def test_linear_fits_equal_the_library_s_own(table, formula, reml):
    ours, theirs = stats.fit(table, formula, reml=reml), mixedlm.lmer(formula, table, REML=reml)
    assert ours.deviance == pytest.approx(theirs.deviance, abs=1e-3)
    assert ours.aic == pytest.approx(theirs.AIC(), abs=1e-3)
    assert ours.bic == pytest.approx(theirs.BIC(), abs=1e-3)
    np.testing.assert_allclose(ours.coefficients["estimate"], theirs.beta, atol=1e-3)
    np.testing.assert_allclose(ours.coefficients["se"], np.diag(theirs.vcov()) ** 0.5, rtol=2e-3)


def test_a_logistic_fit_equals_the_library_s_own(table):
    ours = stats.fit(table, "hit ~ a" + RANDOM, "binomial")
    theirs = mixedlm.glmer("hit ~ a" + RANDOM, table.astype({"hit": float}))
    assert ours.converged
    assert ours.deviance == pytest.approx(theirs.deviance, abs=1e-3)
    np.testing.assert_allclose(ours.coefficients["estimate"], theirs.beta, atol=1e-3)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_coding_errors_and_variances_equal_lme4_s(table, tmp_path):
    formulas = [
        "y ~ a * f + (1 + a | s) + (1 | i)",
        "y ~ f / a + I(b^2) + (1 | i)",
        "log(abs(y) + 1) ~ 0 + f + scale(b):factor(half) + (0 + a | s)",
        "hit ~ a + f" + RANDOM,
    ]
    script = """if (!requireNamespace("lme4", quietly = TRUE)) quit()
    exact <- lme4::glmerControl(tolPwrss = 1e-13); given <- commandArgs(TRUE); d <- read.csv(given[1])
    for (f in given[-1]) {
      m <- if (startsWith(f, "hit")) lme4::glmer(f, d, binomial, exact) else lme4::lmer(f, d, REML = FALSE)
      v <- as.data.frame(lme4::VarCorr(m)); v <- v[v$grp != "Residual", ]; b <- coef(summary(m))
      cat(sapply(list(rownames(b), c(AIC(m), b[, 1:2], sort(v$sdcor))), paste, collapse = " "), sep = "\\n") }"""
    (tmp_path / "fit.R").write_text(script)
    table.astype({"hit": int}).to_csv(tmp_path / "t.csv")
    command = ["Rscript", tmp_path / "fit.R", tmp_path / "t.csv", *formulas]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    if not lines:
        pytest.skip("lme4 is not installed")
    for formula, names, figures in zip(formulas, lines[::2], lines[1::2], strict=True):
        ours = stats.fit(table, formula, "binomial" if formula.startswith("hit") else "gaussian")
        spread = sorted([*ours.random_effects["sd"], *ours.random_effects["correlations"].sum()])
        found = [ours.aic, *ours.coefficients["estimate"], *ours.coefficients["se"], *spread]
        assert list(ours.coefficients.index) == names.split()
        np.testing.assert_allclose(found, np.array(figures.split(), float), atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("first_pass ~ length + frequency + position + (1|subject)", (-255626.724, 8.0830, 1.4706, -8.4112, 1.4848)),
        (
            "first_pass ~ length*frequency + position + (1+length+frequency+position|subject)",
            (-255334.737, 6.9584, 1.9966, -8.3504, 1.7483),
        ),
        ("fixated ~ length + frequency + position + (1|subject)", (-33433.670, 0.8040, 0.0265, -0.3360, 0.0248)),
    ],
    ids="ABC",
)
def test_the_reference_models_match_lme4(neat_data, command, formula, expected):
    options = ("--family", "binomial") if formula.startswith("fixated") else ("--where", "fixated == 1")
    file = neat_data / "reference/ucl_model_table.csv.gz"
    found = json.loads(command("evaluate", "fit", file, "--formula", formula + " + (1|item)", *options, "--json").out)
    assert (found["converged"], found["singular"]) == (True, False)
    assert found["log_likelihood"] == pytest.approx(expected[0], abs=0.05)
    figures = [found["coefficients"][term][key] for term in ("length", "frequency") for key in ("estimate", "se")]
    assert figures == pytest.approx(expected[1:], rel=0.01)


def test_no_random_effect_is_an_ordinary_regression(table):
    line, row = linregress(table["b"], table["y"]), stats.fit(table, "y ~ b").coefficients.loc["b"]
    assert [row["estimate"], row["se"], row["p"]] == pytest.approx([line.slope, line.stderr, line.pvalue])
    rates = table.groupby("half")["hit"].mean()
    logistic = stats.fit(table, "hit ~ half", "binomial").coefficients["estimate"]
    assert logistic["half"] == pytest.approx(np.log(rates / (1 - rates)).diff()[1], abs=1e-3)


def test_units_do_not_change_the_fit(table):
    formula = "y ~ a + (1 + a | s) + (1 | i)"
    plain = stats.fit(table, formula)
    odd = stats.fit(table.assign(a=table["a"] * 1e4 + 1e7, y=table["y"] + 1e7), formula)
    assert odd.converged
    assert odd.deviance == pytest.approx(plain.deviance, abs=1e-3)
    assert odd.coefficients.loc["a", "se"] * 1e4 == pytest.approx(plain.coefficients.loc["a", "se"], rel=1e-3)


def test_a_singular_fit_says_so_and_does_not_trap_the_next(table):
    flat = table.assign(y=table["y"] - table.groupby("i")["y"].transform("mean"))
    singular = stats.fit(flat, "y ~ 1" + RANDOM)
    assert singular.singular
    assert "singular: a random effect by i has" in stats.summary(singular)
    assert "||" not in stats.summary(singular)  # it has no correlations to drop
    warm = stats.fit(table, "y ~ 1" + RANDOM, start=singular)
    assert not warm.singular
    assert warm.deviance == pytest.approx(stats.fit(table, "y ~ 1" + RANDOM).deviance, abs=1e-3)


def test_an_unconverged_fit_says_so(table, monkeypatch):
    for random in ("", " + (1 | s)"):
        separated = stats.fit(table.assign(hit=table["a"] > 0), "hit ~ a" + random, "binomial")
        assert not separated.converged
        assert "separate" in separated.warnings[0]
        one_sided = stats.fit(table.assign(hit=table["hit"] | (table["f"] == "y")), "hit ~ f" + random, "binomial")
        assert not one_sided.converged
    monkeypatch.setattr(estimation, "MAX_ITERATIONS", 1)
    stopped = stats.fit(table, "y ~ a + (1 + a + b | s)")
    assert not stopped.converged
    assert "did not converge" in stats.summary(stopped)


def test_an_outlying_predictor_is_no_separation(table):
    far = table.assign(a=table["a"].mask(table.index == table["hit"].idxmax(), 100))
    assert stats.fit(far, "hit ~ a + (1 | s)", "binomial").converged


def test_models_are_compared_on_the_same_rows(table):
    holed = table.assign(b=table["b"].mask(table.index < 30), s=table["s"].mask(table.index == 99))
    formulas = [f"y ~ {right}{RANDOM}" for right in ("a * b", "a", "a + c")]
    fits = stats.fit_all(holed, formulas)
    assert {fit.n_rows for fit in fits} == {449}
    assert fits[1].dropped == {"missing b": 30, "missing s": 1}
    found = stats.compare(fits)
    assert found["against"].fillna("").tolist() == [formulas[1], "", formulas[1]]
    assert found.loc[0, "chi2"] == pytest.approx(fits[1].deviance - fits[0].deviance)
    assert found.loc[0, "p"] == pytest.approx(np.exp(-found.loc[0, "chi2"] / 2))  # so for 2 degrees of freedom
    with pytest.raises(InputError, match="same response, rows"):
        stats.compare([stats.fit(holed, formula) for formula in formulas])
    with pytest.raises(InputError, match="same response, rows"):
        stats.compare(stats.fit_all(table, ["y ~ a", "z ~ a + b"]))
    with pytest.raises(InputError, match="REML"):
        stats.compare(stats.fit_all(table, formulas, reml=True))


def test_selection_equals_trying_every_interaction(table):
    formula = "y ~ a + b + c + f" + RANDOM
    found, left = stats.select_interactions(table, formula, alpha=0.5), list(map(":".join, combinations("abcf", 2)))
    for step in found.steps.itertuples():
        base, *fits = stats.fit_all(table, [formula, *(f"{formula} + {term}" for term in left)])
        gains = [base.deviance - fit.deviance for fit in fits]
        assert (step.interaction, step.chi2) == (left.pop(np.argmax(gains)), pytest.approx(max(gains), abs=1e-3))
        formula += f" + {step.interaction}"
    assert found.steps["added"].tolist() == [True] * len(found.interactions) + [False]
    assert len(found.interactions) > 1


def test_interactions_are_pooled_over_measures(table):
    right = " ~ a + b + c + d" + RANDOM
    formulas = {"y" + right: "gaussian", "z" + right: "gaussian", "hit" + right: "binomial"}
    found = stats.select_interactions(table, formulas, alpha=0.001)
    assert found.interactions == ("a:b", "c:d", "b:c")
    assert [(fit.family, *fit.coefficients.index[-3:]) for fit in found.fits] == [
        (family, *found.interactions) for family in formulas.values()
    ]


def test_selection_passes_over_what_cannot_be_estimated(table):
    apart = table.assign(u=table["f"] == "x", v=table["f"] == "y")
    found = stats.select_interactions(apart, "y ~ a + u + v" + RANDOM, alpha=0.999)
    assert set(found.interactions) == {"a:u", "a:v"}
    assert stats.select_interactions(table, "y ~ a + b + c", candidates=["c:a"]).steps["interaction"].tolist() == [
        "c:a"
    ]
