"""Control flow around barriers that is hard to cut into regions, each as a small kernel."""

import itertools
import math

from .datatypes import BOOL, UINT, Array
from .expressions import Constant, Load, Place, ShortCircuit, Variable, binary, compare
from .idioms import DIGEST, ID, SAVE_DIGEST, WORD, builtin, digest, group_threads, linear, opening
from .kernel import Kernel
from .launch import Launch
from .simd import Fold
from .statements import Assign, Barrier, Call, Case, Declare, DeclareArray, If, Jump, Loop, Point, Store, Switch

LAUNCHES = (
    Launch((300,), (96,)),
    Launch((32, 16), (16, 8), "groups"),
    Launch((21, 13), (9, 11)),
    Launch((8, 8, 5), (4, 4, 5), "indirect"),
)

BARRIER = Barrier("threadgroup", ("threadgroup",))
BREAK, CONTINUE, LEAVE = Jump("break"), Jump("continue"), Jump("return")
RETURN = (SAVE_DIGEST, LEAVE)
WORK = digest(ID)


def flat(*parts):
    return tuple(leaf for part in parts for leaf in (flat(*part) if isinstance(part, tuple) else (part,)))


def when(condition, *body, otherwise=()):
    return If(condition, flat(body), flat(otherwise))


def bit(value, mask):
    return compare("!=", binary("&", value, mask), 0)


def uint(value):
    return Constant(UINT, value) if isinstance(value, int) else value


class Shapes:
    """Each method that begins with `shape_` gives the body of a kernel."""

    def __init__(self, launch):
        self.tile = Array("tile", "threadgroup", WORD, math.prod(launch.group_size))
        self.index, self.simdgroup = builtin(launch, "index"), builtin(launch, "simdgroup")
        self.group, self.threads = linear(launch, "group", "groups"), group_threads(launch)
        self.put = Store(Place(self.tile, self.index), (DIGEST,))
        self.get = digest(Load(Place(self.tile, binary("%", binary("+", self.index, 37), self.threads))))
        self.swap = (self.put, BARRIER, self.get, BARRIER)
        self.names = (f"v{number}" for number in itertools.count())

    def repeat(self, count, body, form="for"):
        """`body` is a function of the counter."""
        counter = Variable(UINT, next(self.names))
        step, more = Assign(counter.name, binary("+", counter, 1)), compare("<", counter, uint(count))
        parts = (flat(body(counter)), (step,)) if form == "for" else (flat(body(counter), step),)
        return Declare(counter.name, uint(0)), Loop(form, more, *parts)

    def shape_back_to_back(self):
        return BARRIER, self.put, BARRIER, BARRIER, self.get, BARRIER

    def shape_in_nested_loops_that_may_not_run(self):
        return self.repeat(self.group, lambda i: (self.repeat(i, lambda _: self.swap), WORK)), self.swap

    def shape_first_and_last_in_a_do_loop(self):
        return self.repeat(3, lambda _: (BARRIER, self.get, BARRIER, self.put, BARRIER), "do")

    def shape_in_one_arm_then_after_the_join(self):
        return when(bit(self.group, 1), self.swap, otherwise=WORK), WORK, self.swap

    def shape_in_alternate_arms_of_a_loop(self):
        def body(i):
            return when(bit(binary("+", i, self.group), 1), self.swap, otherwise=(WORK, self.swap, WORK, self.swap))

        return self.repeat(4, body)

    def shape_put_and_get_in_different_trips(self):
        return self.repeat(5, lambda i: (when(bit(i, 1), self.put, otherwise=self.get), BARRIER))

    def shape_around_break_and_continue(self):
        def body(i):
            skip, stop = compare("==", i, 1), compare(">", i, self.group)
            return self.put, BARRIER, when(skip, CONTINUE), self.get, when(stop, BREAK), BARRIER, WORK

        return self.repeat(5, body), BARRIER, self.swap

    def shape_on_the_way_out_of_a_loop(self):
        return self.repeat(9, lambda i: (WORK, when(compare("==", i, self.group), self.swap, BREAK))), self.swap

    def shape_in_a_switch_that_falls_through(self):
        cases = (
            Case((0,), self.swap, True),
            Case((1,), (WORK, *self.swap)),
            Case((), (WORK,), True),
            Case((3,), self.swap),
        )
        return self.repeat(3, lambda i: Switch(binary("&", binary("+", i, self.group), 3), cases))

    def shape_after_threads_return(self):
        return when(bit(ID, 2), RETURN), self.swap, when(compare("<", self.index, 5), RETURN), self.swap

    def shape_after_whole_simdgroups_return(self):
        return when(compare("!=", self.simdgroup, 1), RETURN), self.repeat(2, lambda _: self.swap)

    def shape_after_all_but_the_last_thread_return(self):
        return when(compare("<", binary("+", self.index, 1), self.threads), RETURN), self.swap

    def shape_before_a_return_in_one_arm(self):
        return when(bit(self.group, 1), self.swap, RETURN), WORK, self.swap

    def shape_threads_return_on_each_trip(self):
        def body(i):
            return self.put, BARRIER, when(compare("==", binary("%", self.index, 5), i), RETURN), self.get, BARRIER

        return self.repeat(4, body)

    def shape_endless_loop_left_only_by_return(self):
        trips = Variable(UINT, "trips")
        leave = when(compare(">", trips, binary("/", self.index, 23)), RETURN)
        body = flat(self.swap, Assign(trips.name, binary("+", trips, 1)), leave)
        return Declare(trips.name, uint(0)), Loop("while", Constant(BOOL, 1), body)

    def shape_returns_from_a_divergent_inner_loop(self):
        def inner(j):
            return WORK, when(ShortCircuit("&&", bit(j, 2), bit(DIGEST, 16)), RETURN)

        return self.repeat(3, lambda _: (self.repeat(binary("&", ID, 3), inner), self.swap))

    def shape_under_a_condition_that_only_looks_divergent(self):
        agreed = Load(Place(self.tile, binary("/", self.index, 2048)))
        trips = Variable(UINT, "trips")
        loop = self.repeat(trips, lambda i: when(bit(binary("+", i, trips), 1), self.swap, otherwise=WORK))
        return Declare(trips.name, binary("+", binary("&", agreed, 3), 2)), BARRIER, loop

    def shape_in_a_function_that_returns_from_two_loops(self):
        def inner(i, j):
            return self.swap, when(compare("==", binary("+", i, j), self.group), LEAVE), WORK

        return Call(self.repeat(2, lambda i: self.repeat(3, lambda j: inner(i, j)))), self.swap

    def shape_tree_reduction(self):
        stride = Variable(UINT, "stride")
        partner = binary("+", self.index, stride)
        total = binary("+", Load(Place(self.tile, self.index)), Load(Place(self.tile, partner)))
        takes_part = ShortCircuit("&&", compare("<", self.index, stride), compare("<", partner, self.threads))
        body = when(takes_part, self.put.but(values=(total,))), BARRIER
        loop = Loop("for", compare(">", stride, 0), body, (Assign(stride.name, binary(">>", stride, 1)),))
        return Declare(stride.name, uint(64)), loop, digest(Load(Place(self.tile, uint(0))))

    def shape_private_state_lives_across(self):
        array, flag = Array("own", "thread", WORD, 5), Variable(BOOL, "flag")
        per_simdgroup = Variable(UINT, "per_simdgroup")

        def body(i):
            update = Store(Place(array, binary("%", binary("+", ID, i), 5)), (DIGEST,))
            bump = Assign(per_simdgroup.name, binary("+", per_simdgroup, Fold("simd", "max", DIGEST)))
            return when(flag, update), bump, self.swap, digest(Load(Place(array, uint(0), "cursor")))

        cursor = Point("cursor", Place(array, binary("%", ID, 5)), True)
        head = DeclareArray(array, (ID,)), cursor, Declare(flag.name, bit(ID, 4))
        return head, Declare(per_simdgroup.name, self.simdgroup), self.repeat(3, body), digest(per_simdgroup)

    def shape_simdgroups_take_different_numbers_of_their_own_barriers(self):
        own = Barrier("simdgroup", ("threadgroup",))
        get = digest(Load(Place(self.tile, binary("&", self.index, ~3))))
        trade = self.repeat(binary("+", self.simdgroup, 1), lambda _: (self.put, own, get, own))
        return self.repeat(2, lambda _: (trade, self.swap))

    def shape_simd_sums_among_the_survivors(self):
        total = digest(Fold("simd", "sum", DIGEST))
        return self.repeat(3, lambda i: (when(bit(binary(">>", ID, i), 1), total, RETURN), self.swap, total))


NAMES = tuple(name.removeprefix("shape_") for name in vars(Shapes) if name.startswith("shape_"))


def barrier_kernel(name, launch):
    shapes = Shapes(launch)
    return Kernel(
        name, launch, flat(*opening(launch), WORK, shapes.put, BARRIER, getattr(shapes, f"shape_{name}")(), SAVE_DIGEST)
    )
