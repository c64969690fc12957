"""Which of a rule's pages a worker can read."""

from webant.extraction.plan import PagePlan, Plan
from webant.language.model import Field, Linking, Noting, walk


def has_running_limits(plan: Plan) -> bool:
    """Whether it has a limit whose end cannot be foreseen by counting visits."""
    limits = plan.rule.limits
    return bool(limits.bytes or limits.errors or limits.seconds)


def shared_pages(plan: Plan) -> set[str]:
    """Not those that download, render, send anything but GET, or have to watch the run's limits as they read."""
    has_limits = bool(plan.rule.limits.pages) or has_running_limits(plan)
    return {
        name for name, page in plan.pages.items() if not ((page.block.fetches and has_limits) or _has_effects(page))
    }


def _has_effects(plan: PagePlan) -> bool:
    return plan.renders or any(
        (isinstance(item, Field) and item.downloads)
        or (isinstance(item, Noting) and item.kind == "mirror")
        or (
            plan.block.fetches
            and isinstance(item, Linking)
            and (item.sending.method or item.sending.data or item.sending.body or item.selectors[0].kind == "form")
        )
        for item in walk(plan.page.filters)
    )
