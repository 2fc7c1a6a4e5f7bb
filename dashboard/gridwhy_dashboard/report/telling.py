"""The story of any kind of decision."""

from pkgutil import resolve_name

from gridwhy.workspace.cases import KIND_NAMES, Case
from gridwhy.workspace.store.database import when
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.story import Story


def tell(case: Case, query: Query | None = None) -> Story:
    """Only the engine of that kind is loaded."""
    return resolve_name(f"gridwhy_dashboard.features.{case.kind}.story:tell")(case, query or Query())


def provenance(stored: StoredDecision) -> dict[str, str]:
    """What was judged, when, and by what."""
    models = {"Model": stored.model, "Baseline": stored.baseline}
    return {
        KIND_NAMES[stored.kind]: stored.name,
        "Decided": when(stored.created),
        **{
            role: f"{version.title}{' (from simulated data)' if version.simulated else ''}, SHA-256 {version.hash[:12]}"
            for role, version in models.items()
            if version
        },
        "Input SHA-256": stored.input_hash,
        "Decision": stored.id,
        "Engine": f"gridwhy {stored.engine}",
    }
