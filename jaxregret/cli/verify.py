"""`jaxregret verify`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import jaxregret as jr
from jaxregret.cli import options, output
from jaxregret.cli.session import Session, long_running

if TYPE_CHECKING:
    from jaxregret.studies.claims import Claim


@long_running
def verify(
    session: Session,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For verify.html and .npz.")] = Path(
        "jaxregret-report"
    ),
    seed: options.Seed = 0,
    quick: Annotated[bool, typer.Option("--quick", help="Use fewer and shorter runs.")] = False,
    as_json: options.Json = False,
) -> None:
    """Measure the papers' claims, and write a page with the figures."""
    import jax

    from jaxregret.core.verdicts import Verdict
    from jaxregret.report.claim_tables import claims_table
    from jaxregret.report.page import claims_page

    page, archive = out / "verify.html", out / "verify.npz"
    session.reserve(page, archive)
    output.make_folder(out, page.name)
    claims = session.run(jr.verify, seed=seed, quick=quick)

    session.save(archive, claims)
    if as_json:
        session.print_json({"claims": list(map(_as_json, claims)), "page": str(page)})
    else:
        output.print_tables(claims_table(claims))
        print(f"Statements, methods and figures: {page}")
    provenance = (
        f"jaxregret {jr.__version__} verify --seed {seed}{' --quick' if quick else ''}:"
        f" JAX {jax.__version__}, float64, {jax.devices()[0].device_kind}."
    )
    page.write_text(claims_page(claims, provenance), encoding="utf-8")
    if any(claim.verdict is Verdict.VIOLATED for claim in claims):
        raise typer.Exit(output.VIOLATED)


def _as_json(claim: "Claim") -> dict[str, Any]:
    words = {name: getattr(claim, name) for name in ("name", "verdict", "statement", "method")}
    bound = claim.bound.value if claim.bound else math.nan
    figures = {"measured": claim.measured, "margin": claim.margin, "bound": bound}
    erratum = claim.erratum and vars(claim.erratum) | {"refuted": claim.erratum.refuted}
    finite = {name: output.finite_or_none(value) for name, value in figures.items()}
    return words | finite | {"erratum": erratum}
