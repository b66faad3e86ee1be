"""R scripts that repeat an analysis's tests from its trial table, with R's own packages."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np

from processing.analysis.measure_tests import MeasureTests
from processing.analysis.result import TABLE_FILE
from processing.inference.anova import has_anova
from processing.inference.mixed import random_terms
from processing.inference.ranks import DIGITS, FRIEDMAN, KRUSKAL

_READ = f"""\
# Repeats the tests from {TABLE_FILE}, which must lie in the working folder.
trials <- read.csv("{TABLE_FILE}", check.names = FALSE, colClasses = "character",
                   na.strings = "", encoding = "UTF-8")
# For spreadsheets the file has a byte order mark, and an apostrophe before "=", "+", "-" and "@".
plain <- function(text) sub("^'(\\\\s*[-=+@])", "\\\\1", text)
names(trials) <- c("participant", plain(names(trials)[-1]))
labels <- function(name, ...) factor(plain(trials[[name]]), ...)
numbers <- function(name) as.numeric(chartr(",", ".", plain(trials[[name]])))
"""
_COMPARE = """\
by_person <- function(means, by) tapply(means$y, list(means$participant, means[[by]]), mean)
t_test <- function(label, ...) tryCatch(error = function(constant) NULL, with(t.test(...),
  data.frame(label, t = statistic, df = parameter, p = p.value, row.names = NULL)))
compare <- function(means, by, paired, at = "") {
  wide <- by_person(means, by)
  do.call(rbind, combn(colnames(wide), 2, simplify = FALSE, function(two)
    t_test(paste(at, two[1], "-", two[2]), wide[, two[1]], wide[, two[2]], paired = paired)))
}
holm <- function(tests) transform(tests, p_holm = p.adjust(p, "holm"))
"""
_OWN_EPSILON = """\
# With fewer people than cells afex makes no Greenhouse-Geisser correction, so here it is.
for (term in rownames(effects)) {
  s <- solve(crossprod(fit$Anova$P[[term]]), fit$Anova$SSPE[[term]])
  effects[term, 1:2] <- effects[term, 1:2] * sum(diag(s))^2 / (nrow(s) * sum(s * t(s)))
}
effects[["Pr(>F)"]] <- pf(effects$F, effects[[1]], effects[[2]], lower.tail = FALSE)"""
_TAKEN = {"y", "participant", "stimulus", "if", "else", "for", "in", "while", "repeat", "next"}
_TAKEN |= {"break", "function", "value", "length", "mean", "means"}


def quoted(text: str) -> str:
    """Users' text stays text, in any locale."""
    plain = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c):x}}}" for c in text)
    return f'"{"".join(plain)}"'


def vector(texts: Iterable[str]) -> str:
    return f"c({', '.join(map(quoted, texts))})"


def _variables(tested: MeasureTests) -> dict[str, str]:
    """R's name for each factor and covariate."""
    found: dict[str, str] = {}
    for name in [*tested.predictors.factors, *tested.predictors.covariates]:
        plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
        while name != "stimulus" and (
            not plain[:1].isalpha() or plain in _TAKEN or plain in found.values()
        ):
            plain = f"by_{plain}"
        found[name] = plain
    return found


def comparison_script(
    measures: Mapping[str, MeasureTests], columns: Mapping[str, str], screen: bool
) -> str:
    """`measures` are by their column, and `columns` has that of each factor and covariate."""
    parts = ["suppressPackageStartupMessages({ library(afex); library(emmeans) })\n" + _READ]
    parts.append("screened <- NULL" if screen else _COMPARE)
    for column, tested in measures.items():
        names = _variables(tested)
        lines = [
            f'cat("\\n==", {quoted(column)}, "==\\n")',
            *_anova(tested, column, columns, names),
        ]
        if screen:
            lines.append(f"screened <- rbind(screened, cbind(measure = {quoted(column)}, effects))")
        else:
            lines += [*_contrasts(tested, names), *_checks(tested, names)]
        parts.append("\n".join(lines) + "\n")
    if screen:
        parts.append('screened$q <- p.adjust(screened[["Pr(>F)"]], "BH")\nprint(screened)\n')
    return "\n".join(parts)


def _anova(
    tested: MeasureTests, column: str, columns: Mapping[str, str], names: Mapping[str, str]
) -> Iterator[str]:
    design = tested.design
    fields = ['participant = labels("participant")', f"y = numbers({quoted(column)})"]
    fields += ['stimulus = addNA(labels("stimulus"))'] * ("stimulus" not in names)
    fields += [
        f"{names[f.name]} = labels({quoted(columns[f.name])}, {vector(f.levels)})"
        for f in design.factors
    ]
    fields += [f"{names[name]} = numbers({quoted(columns[name])})" for name in design.covariates]
    if tested.scores.difference is not None and tested.baseline_tests_difference:
        fields.append(f"change.difference = numbers({quoted(column + '.difference')})")
    yield "d <- droplevels(na.omit(data.frame(\n  " + ",\n  ".join(fields) + ")))"
    yield f"means <- aggregate(y ~ {' + '.join(['participant', *names.values()])}, d, mean)"
    if not has_anova(design):
        return
    cells = design.cells[0].size
    yield f"means <- droplevels(subset(means, ave(y, participant, FUN = length) == {cells}))"
    covariates = [names[name] for name in design.covariates]
    yield from (f"means${name} <- means${name} - mean(means${name})" for name in covariates)
    if not tested.effects:
        return
    roles = {
        "within": [names[f.name] for f in design.within],
        "between": [names[f.name] for f in design.between],
        "covariate": covariates,
    }
    given = "".join(f", {role} = {vector(own)}" for role, own in roles.items() if own)
    yield f'fit <- aov_ez("participant", "y", means{given}, factorize = FALSE)'
    groups = np.prod([len(f.levels) for f in design.between]) + len(covariates)
    if tested.participants - groups < np.prod([len(f.levels) - 1 for f in design.within]):
        yield 'effects <- anova(fit, correction = "none")'
        yield _OWN_EPSILON
    else:
        yield 'effects <- anova(fit, correction = "GG")'
    yield "print(effects)"


def _contrasts(tested: MeasureTests, names: Mapping[str, str]) -> Iterator[str]:
    design = tested.design
    modelled = design.covariates and has_anova(design)
    made = {(each.factor, bool(each.at)) for each in tested.contrasts + tested.simple_contrasts}
    families = [(factor, None) for factor in design.factors]
    yield "contrasts <- list()"
    for factor, other in [*families, *permutations(design.factors, 2)]:
        if (factor.name, bool(other)) not in made:
            continue
        name, paired = quoted(names[factor.name]), str(factor.within).upper()
        at = quoted(names[other.name]) if other else "NULL"
        if modelled:
            tests = f'summary(pairs(emmeans(fit, {name}, by = {at})), by = NULL, adjust = "holm")'
        elif other:
            each = f"split(means, means[[{at}]]), {name}, {paired}, levels(means[[{at}]])"
            tests = f"holm(do.call(rbind, unname(Map(compare, {each}))))"
        else:
            tests = f"holm(compare(means, {name}, {paired}))"
        title = names[factor.name] + (f" at each {names[other.name]}" if other else "")
        yield f"contrasts[[{quoted(title)}]] <- {tests}"
    yield "print(contrasts)"


def _checks(tested: MeasureTests, names: Mapping[str, str]) -> Iterator[str]:
    design = tested.design
    if tested.against_baseline:
        y = "change.difference" if tested.baseline_tests_difference else "y"
        cell = f"interaction({', '.join(names[f.name] for f in design.factors) or '0 * y'}"
        yield (
            "changes <- with(subset(d, participant %in% means$participant),\n"
            f"  tapply({y}, list(participant, {cell}, lex.order = TRUE)), mean))\n"
            "baseline <- holm(do.call(rbind, unname(Map(t_test, colnames(changes), "
            "asplit(changes, 2)))))\nprint(baseline)"
        )
    if tested.ranks:
        yield "ranks <- list()"
    for test in tested.ranks:
        yield f"wide <- signif(by_person(means, {quoted(names[test.factor])}), {DIGITS})"
        call = {FRIEDMAN: "friedman.test(wide)", KRUSKAL: "kruskal.test(asplit(wide, 2))"}.get(
            test.test, "wilcox.test(wide[, 1], wide[, 2], paired = TRUE, exact = FALSE)"
        )
        yield f"print(ranks${names[test.factor]} <- {call})"
    if tested.mixed:
        fixed = [" * ".join(names[f.name] for f in design.factors)]
        fixed += [names[name] for name in design.covariates]
        random = (
            ":".join(names[f.name] if f in design.factors else f.name for f in term)
            for term in random_terms(design)
        )
        formula = " + ".join([*fixed, *(f"(1 | {term})" for term in random)])
        yield f'mixed <- lmerTest::lmer(y ~ {formula}, d,\n  control = lmerControl("bobyqa"))'
        yield "print(anova(mixed))"


def script_of(lines: Sequence[str]) -> str:
    return "\n".join([_READ, *lines, ""])
