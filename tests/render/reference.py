"""A plain rasteriser for the functions `place` and `mark`: one primitive at a time, over every pixel, in integers."""

import numpy as np

CORNERS = {"point": 1, "line": 2, "line-strip": 2, "triangle": 3, "triangle-strip": 3}
PIXEL = 256


def assemble(kind, indices, restart=None):
    """Each primitive's vertices, and whether its winding is flipped."""
    corners = CORNERS[kind]
    primitives, strip = [], []
    for index in indices:
        strip = [] if index == restart else [*strip, index]
        if len(strip) >= corners:
            primitives.append((strip[-corners:], (len(strip) - corners) % 2 == 1))
            strip = strip if kind.endswith("strip") else []
    return primitives


class Picture:
    def __init__(self, width, height):
        self.size = np.array([width, height])
        self.y, self.x = np.mgrid[:height, :width] * PIXEL + PIXEL // 2
        self.history = np.zeros((height, width, 2), np.uint32)
        self.last = np.zeros((height, width, 4))

    def draw(self, primitives, positions, values, instances=1, cull=None):
        positions = positions.astype(np.float64)
        unit = positions[:, :2] / positions[:, 3:] * [0.5, -0.5] + 0.5
        snapped = np.rint(unit * self.size * PIXEL).astype(np.int64)
        for instance in range(instances):
            for ids, flipped in primitives:
                ids = list(map(int, ids))
                shape = (self._point, self._line, self._triangle)[len(ids) - 1]
                inside, weights, front = shape(*snapped[ids], values[ids[0]])
                front = front != (flipped and len(ids) == 3)
                if inside.any() and (len(ids) < 3 or cull != ("front" if front else "back")):
                    tag = 2 * (ids[0] + 100000 * instance) + front
                    self._shade(inside, np.array(weights)[:, inside], positions[ids], values[ids], tag)
        return self

    def _shade(self, inside, weights, positions, values, tag):
        inverse_w = 1 / positions[:, 3]
        depth, scale = positions[:, 2] * inverse_w @ weights, inverse_w @ weights
        self.last[inside] = np.stack([values * inverse_w @ weights / scale, values @ weights, depth, scale], -1)
        self.history[inside] = self.history[inside] * np.uint32([1, 31]) + np.uint32([1, tag])

    def _point(self, at, size):
        radius = round(float(size) * PIXEL / 2)
        x, y = self.x - at[0], self.y - at[1]
        return (-radius <= x) & (x < radius) & (-radius <= y) & (y < radius), [np.ones(x.shape)], True

    def _line(self, start, end, _):
        offsets, span = (self.x - start[0], self.y - start[1]), end - start
        major = int(abs(span[1]) > abs(span[0]))
        length, along = abs(span[major]), offsets[major] * np.sign(span[major])
        met = (start[1 - major] * length + along * span[1 - major]) // (max(length, 1) * PIXEL)
        inside = (along >= 0) & (along < length) & (met == (self.y, self.x)[major] // PIXEL)
        way = along / max(length, 1)
        return inside, [1 - way, way], True

    def _triangle(self, a, b, c, _):
        area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
        inside, weights = np.full(self.x.shape, area != 0), []
        for start, end in ((b, c), (c, a), (a, b)):
            dx, dy = (end - start) * np.sign(area)
            distance = dx * (self.y - start[1]) - dy * (self.x - start[0])
            inside &= (distance > 0) | ((distance == 0) & (dy < 0 or (dy == 0 and dx > 0)))
            weights.append(distance / max(abs(area), 1))
        return inside, weights, bool(area > 0)


def solve_clipped(positions, width, height):
    """For any one triangle, in doubles: each pixel's weights of the corners over w, and its depth."""
    y, x = np.mgrid[:height, :width] + 0.5
    pixels = np.stack([2 * x / width - 1, 1 - 2 * y / height, np.ones(x.shape)], -1)
    weights = pixels @ np.linalg.inv(positions[:, [0, 1, 3]].astype(np.float64))
    return weights, weights @ positions[:, 2]
