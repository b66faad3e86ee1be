"""Runs analyses' own R scripts on their trial tables, as downloaded."""

import json
import subprocess

from processing.analysis.result import TABLE_FILE
from studies.pages.downloads import table_bytes
from tests.requirements import program

_DRIVER = """
for (folder in list.dirs(recursive = FALSE)) {
  setwd(folder)
  made <- new.env()
  suppressMessages(invisible(capture.output(sys.source("analysis.R", made))))
  columns <- function(table) lapply(as.data.frame(table), identity)
  named <- function(table) if (!is.null(table)) c(list(term = rownames(table)), columns(table))
  htests <- function(tests) lapply(tests, function(t) c(t$statistic, t$p.value))
  one_factor <- length(made$contrasts) == 1 && length(attr(made$fit, "within")) == 1
  jsonlite::write_json(digits = NA, path = "found.json", list(
    effects = named(made$effects), screened = named(made$screened), baseline = named(made$baseline),
    mixed = if (!is.null(made$mixed)) named(anova(made$mixed)),
    singular = if (!is.null(made$mixed)) lme4::isSingular(made$mixed),
    contrasts = lapply(made$contrasts, columns), ranks = htests(made$ranks),
    emmeans = if (one_factor) columns(pairs(
      emmeans::emmeans(made$fit, names(made$contrasts)), adjust = "holm")),
    tests = htests(unname(made$tests))))
  setwd("..")
}
"""


def run_scripts(results, folder):
    """What R found, by the name of each result. One process does all, since R is slow to start."""
    for number, result in enumerate(results.values()):
        (own := folder / str(number)).mkdir()
        (own / "analysis.R").write_text(result.report.script, "ascii")
        (own / TABLE_FILE).write_bytes(b"".join(table_bytes("csv", [result.trials])))
    (folder / "driver.R").write_text(_DRIVER)
    done = subprocess.run(
        [program("Rscript"), "driver.R"], cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return {
        name: json.loads((folder / str(number) / "found.json").read_text())
        for number, name in enumerate(results)
    }
