"""The study's tables. Its intervals count both sources of chance: the training seed, and the choice of scenarios."""

from statistics import fmean
from typing import Any

import numpy as np
from scipy import stats
from tables import print_table

from social_envs.credit import ALPHA, BETA

RIVALS = ("start", "ppo", "grpo")


def estimate(points: np.ndarray) -> tuple[float, float, float]:
    """The mean of [seeds, scenarios], half its 95% interval, and the p-value of its being 0.

    The variances between seeds and between scenarios are added, which counts the noise of single talks twice.
    """
    parts = np.array([points.mean(1 - axis).var(ddof=1) / points.shape[axis] for axis in (0, 1)])
    if not parts.any():
        return points.mean(), 0.0, float(not points.mean())
    freedom = parts.sum() ** 2 / (parts**2 / (np.array(points.shape) - 1)).sum()  # Satterthwaite's
    error = parts.sum() ** 0.5
    return points.mean(), error * stats.t.ppf(0.975, freedom), 2 * stats.t.sf(abs(points.mean()) / error, freedom)


def print_tables(rows: list[dict[str, Any]]) -> None:
    tests: dict[str, list[dict[str, Any]]] = {}
    for row in sorted((row for row in rows if row["split"] == "test"), key=lambda row: row["seed"]):
        tests.setdefault(row["arm"], []).append(row)
    points = {arm: 100 * np.array([list(row["success"].values()) for row in seeds]) for arm, seeds in tests.items()}

    def against(arm: str, rival: str) -> str:
        return "" if arm == rival else "{:+.1f} ± {:.1f} (p {:.2g})".format(*estimate(points[arm] - points[rival]))

    print_table(
        ["Arm", "lr", "Success %", *(f"Against {rival}" for rival in RIVALS), "Both worlds %", "Seconds"],
        (
            [
                arm,
                f"{seeds[0]['lr']:g}",
                "{:.1f} ± {:.1f}".format(*estimate(points[arm])),
                *(against(arm, rival) for rival in RIVALS),
                f"{100 * fmean(row['both_worlds'] for row in seeds):.1f}",
                f"{fmean(row['seconds'] for row in seeds):.0f}",
            ]
            for arm, seeds in sorted(tests.items(), key=lambda item: -points[item[0]].mean())
        ),
    )
    dev = sorted((row for row in rows if row["split"] == "dev"), key=lambda r: (r["arm"], r["lr"], r["alpha"]))
    print_table(
        ["Arm", "lr", "alpha", "beta", "Dev success %"],
        (
            [row["arm"], row["lr"], *(row[n] if row["arm"] == "pacpo" else "" for n in ("alpha", "beta")), mean]
            for row in dev
            for mean in [f"{100 * fmean(row['success'].values()):.1f}"]
        ),
    )
    print(f"The test rows have alpha {ALPHA} and beta {BETA}. Unscored episodes: {sum(r['unscored'] for r in rows)}.")
