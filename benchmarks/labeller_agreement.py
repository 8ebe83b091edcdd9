"""How far two label sets of one run agree. Usage: python benchmarks/labeller_agreement.py LABELS OTHER_LABELS

It compares the labeller's own numbers. The labels themselves share the judge's score as a factor, and so would agree
even if the labeller threw dice.
"""

import sys
from statistics import fmean

from scipy.stats import spearmanr

from social_envs.labelling import LabelSet

first, second = ({row.key: row.scores for row in LabelSet(folder).rows()} for folder in sys.argv[1:3])
for name in LabelSet(sys.argv[1]).info().weights:
    keys = [key for key in first if name in first[key] and name in second.get(key, {})]
    ones, others = ([scores[key][name] for key in keys] for scores in (first, second))
    same = fmean(one == other for one, other in zip(ones, others, strict=True))
    by_chance = fmean(others.count(one) / len(others) for one in ones)  # the mean over all shuffles
    print(
        f"{name}: {len(keys)} utterances, the same score for {same:.0%}, and for {by_chance:.0%} when shuffled. "
        f"Rank correlation {spearmanr(ones, others).statistic:.2f}."
    )
