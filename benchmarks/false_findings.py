"""How often each kind of test finds something in simulated studies that hold nothing."""

import sys

from scipy.stats import binomtest

from tests.processing.analysis.null_studies import KINDS, false_findings


def main(studies: int = 600) -> None:
    for kind in KINDS:
        for name, count in false_findings(kind, studies).items():
            low, high = binomtest(count, studies).proportion_ci()
            print(f"{name:<30}{count / studies:6.1%}  ({low:.1%} to {high:.1%})", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
