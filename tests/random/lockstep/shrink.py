"""Makes a failing kernel small."""

from .expressions import Expression
from .launch import Launch
from .statements import Statement


def shrink(kernel, still_fails, report):
    """Takes any one edit that keeps the kernel valid and failing, until none is left. Reports each new kernel."""
    rejected = set()

    def accept(candidate):
        text = str(candidate)
        if text not in rejected and candidate.is_valid() and still_fails(candidate):
            report(candidate)
            return True
        rejected.add(text)
        return False

    rejected.add(str(kernel))
    while True:
        before = kernel
        kernel = _drop_runs(kernel, accept)
        kernel = _simplify(kernel, accept, lambda part: isinstance(part, Statement))
        kernel = next(filter(accept, (kernel.but(launch=launch) for launch in _smaller(kernel.launch))), kernel)
        if kernel is before:
            kernel = _simplify(kernel, accept, lambda part: not isinstance(part, Statement))
        if kernel is before:
            return kernel


def _drop_runs(kernel, accept):
    """Each trial costs a compilation, so the first ones drop many statements at once, from the end."""
    length = len(kernel.body) // 2
    while length > 1:
        for end in range(len(kernel.body) - 1, length - 1, -length):
            candidate = kernel.but(body=kernel.body[: end - length] + kernel.body[end:])
            kernel = candidate if accept(candidate) else kernel
        length //= 2
    return kernel


def _simplify(kernel, accept, wanted):
    position = 0
    while position < len(parts := [part for part in _users_first(kernel) if wanted(part)]):
        part = parts[position]
        edits = (kernel.edited({part: lambda _, new=new: new}) for new in part.simpler() if _is_smaller(new, part))
        smaller = next(filter(accept, edits), None)
        kernel, position = (kernel, position + 1) if smaller is None else (smaller, position)
    return kernel


def _is_smaller(new, old):
    """Keeps two forms of an expression from replacing each other for ever."""
    return not isinstance(new, Expression) or not new.children or len(list(new.walk())) < len(list(old.walk()))


def _users_first(part):
    yield part
    for child in reversed(part.children):
        yield from _users_first(child)


def _smaller(launch):
    for axis, size in enumerate(launch.group_size):
        if launch.grid[axis] > size:
            grid = (*launch.grid[:axis], size, *launch.grid[axis + 1 :])
            yield Launch(grid, launch.group_size, launch.style, launch.position_type)
