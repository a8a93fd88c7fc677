"""Print jaxregret/core/coefficients.py: the fits behind the vectorised exp and erf.

python scripts/fit_polynomials.py > jaxregret/core/coefficients.py
"""

import mpmath as mp

EXP_DEGREE = 11
ERF_DEGREE = 12
ERF_REACH = 8.4  # erf(z / sqrt 2) rounds to 1 from here on
NODES = 120


def exp_polynomial() -> list[mp.mpf]:
    """Chebyshev fit of exp on |r| <= ln(2) / 2, with the first two terms exactly 1 + r."""
    edge = mp.log(2) / 2
    tail = mp.chebyfit(lambda r: mp.hyp1f1(1, 3, r) / 2, [-edge, edge], EXP_DEGREE - 1, asc=True)
    return [mp.mpf(1), mp.mpf(1), *tail]


def erf_ratio() -> tuple[list[mp.mpf], list[mp.mpf]]:
    """P and Q with erf(z / sqrt 2) = z P(z^2) / Q(z^2), by reweighted least squares."""
    nodes = [ERF_REACH * (1 - mp.cospi((k + 0.5) / NODES)) / 2 for k in range(NODES)]
    targets = [mp.erf(z / mp.sqrt(2)) / z for z in nodes]
    powers = [[z ** (2 * k) for k in range(ERF_DEGREE + 1)] for z in nodes]
    numerator, denominator = [], [mp.mpf(1)]
    for _ in range(8):
        weights = [1 / mp.fdot(denominator, row[: len(denominator)]) for row in powers]
        rows = [
            [weight * power / target for power in row] + [-weight * power for power in row[1:]]
            for row, target, weight in zip(powers, targets, weights, strict=True)
        ]
        solution = list(mp.lu_solve(mp.matrix(rows), mp.matrix(weights)))
        numerator, denominator = solution[: ERF_DEGREE + 1], [1, *solution[ERF_DEGREE + 1 :]]
    return numerator, denominator


def main() -> None:
    mp.mp.dps = 120
    numerator, denominator = erf_ratio()
    print('"""Coefficients, lowest power first. Written by scripts/fit_polynomials.py."""\n')
    print(f"ERF_REACH = {ERF_REACH}")
    tables = {"EXP": exp_polynomial(), "ERF_NUMERATOR": numerator, "ERF_DENOMINATOR": denominator}
    for name, table in tables.items():
        print(f"{name} = (", *(f"    {float(value)!r}," for value in table), ")", sep="\n")


if __name__ == "__main__":
    main()
