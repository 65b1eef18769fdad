"""Puts a bundle in place as an operator does."""


def point(link, target):
    """Aim `link` at `target` in one step."""
    beside = link.with_name("next")
    beside.symlink_to(target)
    return beside.replace(link)
