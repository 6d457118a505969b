"""What all nodes of a kernel share. Trees never change: an edit makes a new one."""

import dataclasses
import functools

node = dataclasses.dataclass(frozen=True, eq=False)


class Node:
    @functools.cached_property
    def children(self):
        values = (getattr(self, field.name) for field in dataclasses.fields(self))
        items = (item for value in values for item in (value if isinstance(value, tuple) else (value,)))
        return [item for item in items if isinstance(item, Node)]

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    def but(self, **changes):
        return dataclasses.replace(self, **changes)

    def edited(self, edits):
        """`edits` maps a node to a function of it. A statement may become a tuple of any number of statements."""
        result = self
        if self.children:
            fields = dataclasses.fields(self)
            result = self.but(**{field.name: _edited(getattr(self, field.name), edits) for field in fields})
        return edits[self](result) if self in edits else result

    def simpler(self):
        """What a shrinker may try in this node's place, the boldest first."""
        return []

    def tamed(self):
        """What stands in for this node once it has done something undefined."""
        return self.simpler()[0]


def _edited(value, edits):
    if not isinstance(value, tuple):
        return value.edited(edits) if isinstance(value, Node) else value
    results = (_edited(item, edits) for item in value)
    return tuple(item for result in results for item in (result if isinstance(result, tuple) else (result,)))
