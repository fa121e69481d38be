"""Reads a plan alike whether it compares methods or, as a released one, knows only its own."""

from __future__ import annotations

from critbatch.archive import Archive
from critbatch.methods import method_of
from critbatch.node import Node


def rivals(plan: Node) -> dict[str, Node]:
    """By method, the object that holds its own `choices`. One that has none is left out."""
    methods = plan.items("methods") or [plan]
    return {method_of(each): each for each in methods if each.items("choices")}


def choice_on(owner: Node, ranks: float) -> Node:
    """Of a plan or of one of its methods, as in all that follows."""
    return next((each for each in owner.items("choices") if each.number("ranks") == ranks), Node())


def at_limit(owner: Node) -> Node:
    """The choice at `ranks_limit`, which is the fastest. Released plans do not name it."""
    return choice_on(owner, owner.number("ranks_limit")) or min(
        owner.items("choices"), key=lambda choice: choice.number("seconds"), default=Node()
    )


def stops_paying(owner: Node) -> bool:
    """Whether more ranks than `ranks_limit` were considered, and so found to be no faster."""
    return any(
        each.number("ranks") > at_limit(owner).number("ranks") for each in owner.items("choices")
    )


def most_ranks(owner: Node, key: str = "choices") -> float:
    return max((each.number("ranks") for each in owner.items(key)), default=0)


def timed_ranks(archive: Archive) -> float:
    """The most that a plan's timings cover, which is 0 for costs by hand."""
    by_hand = archive.root.child("plan").text("timings") == "by_hand"
    return 0 if by_hand else most_ranks(archive.root.child("scale"), "points")


def projected(archive: Archive) -> bool:
    """Whether a plan looks at more ranks than were timed."""
    return most_ranks(archive.root.child("plan")) > timed_ranks(archive)


def is_same(choice: Node, other: Node) -> bool:
    return (method_of(choice), choice.number("ranks")) == (method_of(other), other.number("ranks"))


def ties(plan: Node) -> list[Node]:
    """The whole choices, of which the plan's own list has a few keys."""
    return [
        choice
        for rival in rivals(plan).values()
        for choice in rival.items("choices")
        if any(is_same(choice, tie) for tie in plan.items("ties"))
    ]
