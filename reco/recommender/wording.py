"""A score's shares as a sentence."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from reco.core.reasons import Kind, Shares

_MOST_CAUSES = 3
_FAINT = 0.25  # Of the strongest cause.
_SENTENCES: dict[Kind, str] = {
    "item": "Because you liked {}",
    "term": "Shares {} with what you liked",
    "rule": "By the rule: {}",
    "neighbours": "Liked by {} people with similar taste",
    "friends": "Liked by {} of your friends",
    "group": "Popular with people like you ({})",
    "context": "Suits the occasion ({})",
    "popular": "Popular",
    "trending": "Trending",
    "new": "New",
    "rated": "Rated highly by others",
    "other": "Suggested for you",
}
# What is particular to the asker says more than popularity, even as the smaller share.
_EMPHASIS: dict[Kind, float] = {
    "popular": 0.1,
    "trending": 0.3,
    "new": 0.3,
    "rated": 0.3,
    "context": 2,
    "friends": 2,
}


class Cause(NamedTuple):
    part: str
    kind: Kind
    cause: str
    """An item's id, a term, a rule, a trait, or a count of people."""
    amount: float


def causes_of(shares: list[Shares], slot: int, item_id: Callable[[int], str]) -> list[Cause]:
    """Those of one explained item, the largest first."""
    found = [
        Cause(
            share.part, share.kind, item_id(int(cause)) if share.kind == "item" else cause, amount
        )
        for share in shares
        for cause, amount in zip(share.causes, share.amounts[slot].tolist(), strict=True)
        if amount
    ]
    return sorted(found, key=lambda cause: -cause.amount)


def sentence(
    causes: list[Cause], title: Callable[[str], str], liked: Mapping[str, bool], item: str
) -> str:
    if liked.get(item):  # With repeats. Its causes would be led by the item itself.
        return "You have chosen this before"
    by_kind: dict[Kind, Counter[str]] = {}
    by_part: Counter[str] = Counter()
    for part, kind, cause, amount in causes:
        by_part[part] += amount  # type: ignore[assignment]
        if kind != "other":
            by_kind.setdefault(kind, Counter())[cause] += amount  # type: ignore[assignment]
    strengths = {kind: (+found).total() * _EMPHASIS.get(kind, 1) for kind, found in by_kind.items()}
    kind = max(strengths, key=strengths.__getitem__) if any(strengths.values()) else "other"

    best = (+by_kind.get(kind, Counter())).most_common(_MOST_CAUSES)
    names = [name for name, amount in best if amount >= _FAINT * best[0][1]]
    if kind in ("neighbours", "friends"):
        names = names[:1]
    form = _SENTENCES[kind]
    if kind == "item":
        form = form if all(liked.get(name) for name in names) else "Because of how you rated {}"
        names = [title(name) for name in names]
    return form.format(_listed(names)) + _parts(+by_part)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _parts(amounts: Counter[str]) -> str:
    shares = [(part, amount / amounts.total()) for part, amount in amounts.most_common() if part]
    told = [
        f"{part} {share:.0%}" if share < 0.995 else part for part, share in shares if share > 0.005
    ]
    return f" [{', '.join(told)}]" if told else ""
