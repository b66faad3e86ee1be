"""ANOVA, contrasts and the mixed model beside afex, emmeans and lmerTest. Simulated; CPU time.

Both sides start from a table in memory, and the best of three counts, so nothing is being loaded.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import timed
from processing.inference.anova import anova
from processing.inference.contrasts import pairwise
from processing.inference.design import Design
from processing.inference.mixed import mixed_model

SIZES = ((30, 4, 2), (60, 3, 20), (300, 4, 25))  # people, conditions, stimuli in each
IN_R = """
suppressMessages({ library(afex); library(emmeans) })
for (file in commandArgs(TRUE)) {
  d <- read.csv(file, stringsAsFactors = TRUE)
  tests <- function() suppressMessages({
    fit <- aov_ez("person", "y", d, within = "condition", fun_aggregate = mean)
    summary(pairs(emmeans(fit, "condition"), adjust = "holm"))
    anova(lmerTest::lmer(y ~ condition + (1|person) + (1|person:condition) + (1|stimulus), d))
  })
  seconds <- replicate(3, sum(system.time(found <<- tests())[1:2]))
  cat(min(seconds), found$DenDF, "\n")
}
"""


def trials(people: int, conditions: int, stimuli: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    person, stimulus = np.indices((people, conditions * stimuli)).reshape(2, -1)
    condition = stimulus // stimuli
    y = random.normal(size=len(person)) + 0.3 * condition + random.normal(size=people)[person]
    y += random.normal(0, 0.5, (people, conditions))[person, condition]
    y += random.normal(0, 0.5, conditions * stimuli)[stimulus]
    labels = {"person": person, "stimulus": stimulus, "condition": condition}
    return {"y": y} | {name: np.char.add("n", own.astype(str)) for name, own in labels.items()}


def tests(table: dict[str, np.ndarray]) -> float:
    factors = {"condition": table["condition"]}
    design = Design.of(table["y"], table["person"], table["stimulus"], factors)
    anova(design)
    pairwise(design, design.factors[0])
    return mixed_model(design).effects[0].df2


def main() -> None:
    tables = [trials(*size) for size in SIZES]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.csv") for number in range(len(tables))]
        for table, file in zip(tables, files, strict=True):
            pl.DataFrame(table).write_csv(file)
        (script := Path(folder, "tests.R")).write_text(IN_R)
        lines = subprocess.check_output(["Rscript", script, *files], text=True).splitlines()
    for size, table, line in zip(SIZES, tables, lines, strict=True):
        theirs, their_df = map(float, line.split())
        ours, df = min(timed(lambda table=table: tests(table)) for _ in range(3))
        print(
            f"{size[0]} people, {size[1] * size[2]} stimuli: VA Lab {ours:.4f} s, R {theirs:.3f} "
            "s, "
            f"{theirs / ours:.1f} times. Satterthwaite's df {df:.3f} and {their_df:.3f}."
        )


if __name__ == "__main__":
    main()
