"""The subtraction rule over time: whether a page may change, given all that it has shown."""

from dataclasses import dataclass

from studies.sharing.disclosure import Disclosure

Digests = dict[str, dict[int, str]]  # by measure, then by participant


@dataclass(frozen=True)
class PageVersion:
    groups: list[list[int]]  # everyone, then each group that the page could be split into
    digests: Digests


def may_follow(earlier: list[PageVersion], new: PageVersion, disclosure: Disclosure) -> bool:
    enough = disclosure.allows_group_of
    for measure, now in new.digests.items():
        showing = [one for one in (*earlier, new) if enough(len(one.digests.get(measure, ())))]
        groups = [one.digests[measure].keys() & group for one in showing for group in one.groups]
        drawn = [group for group in groups if enough(len(group))]
        if drawn and not disclosure.allows_together(drawn):
            return False
        for one in showing:
            changed = sum(now.get(who, then) != then for who, then in one.digests[measure].items())
            if changed and not enough(changed):
                return False
    return True
