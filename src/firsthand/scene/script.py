"""What happens in the scene: where the camera, the hands and the objects are at each moment."""

import math
import random
from bisect import bisect_right
from dataclasses import dataclass, replace

from firsthand.base.geometry import SIDES, Side, other_side
from firsthand.scene.sprites import OBJECTS, PLACES

Point = tuple[float, float]  # in pixels of the view, or of the world when the camera is at 0
VIEW = (640, 360)
PLACE_WIDTH = 960
SPOTS = ((150, 235), (265, 240), (380, 240), (495, 235))
RESTING: dict[Side, Point] = {"left": (215, 315), "right": (425, 315)}
WORKING: dict[Side, Point] = {"left": (205, 200), "right": (435, 200)}
LOWERED: dict[Side, Point] = {"left": (170, 520), "right": (470, 520)}
REACH_S = 0.8
WALK_S = 1.5


@dataclass(frozen=True)
class ScriptedHold:
    """The truth about one hold. It has no end while the hand still holds on."""

    hand: Side
    object: str
    start_s: float
    end_s: float = math.inf


@dataclass(frozen=True)
class ScriptedVisit:
    """The truth about one visit. The last one has no end."""

    place: str
    start_s: float
    end_s: float = math.inf


class Route:
    """A point that eases from each waypoint to the next."""

    def __init__(self, point: Point) -> None:
        self._times_s = [0.0]
        self._points = [point]

    def move(self, start_s: float, end_s: float, point: Point) -> None:
        """Add a move from the last waypoint to `point`. Moves are added in time order."""
        self._times_s += [start_s, end_s]
        self._points += [self._points[-1], point]

    def at(self, time_s: float) -> Point:
        after = bisect_right(self._times_s, time_s)
        if after == len(self._points):
            return self._points[-1]
        start_s, end_s = self._times_s[after - 1 : after + 1]
        (x0, y0), (x1, y1) = self._points[after - 1 : after + 1]
        eased = (1 - math.cos(math.pi * (time_s - start_s) / (end_s - start_s))) / 2
        return x0 + eased * (x1 - x0), y0 + eased * (y1 - y0)


class Script:
    """The movements of the scene, and the holds and visits that they make.

    Each method appends its movement at the end of the script so far. Two objects start at each place.
    """

    def __init__(self, objects: tuple[str, ...] = OBJECTS) -> None:
        self.duration_s = 0.0
        self.holds: list[ScriptedHold] = []
        self.visits = [ScriptedVisit(PLACES[0], 0.0)]
        self.camera = Route((0, 0))
        self.hands = {side: Route(RESTING[side]) for side in SIDES}
        self._spots = {name: (PLACES[index // 2], 3 * (index % 2)) for index, name in enumerate(objects)}
        self.lying = {name: Route(_in_world(*spot)) for name, spot in self._spots.items()}

    def held_by(self, hand: Side) -> str | None:
        """Return the object that a hand holds at the end of the script so far, or None."""
        return next((hold.object for hold in self.holds if hold.hand == hand and hold.end_s == math.inf), None)

    def objects_here(self) -> dict[str, int]:
        """Return the objects that lie at the present place, each with its index in SPOTS."""
        return {name: spot for name, (place, spot) in self._spots.items() if place == self.visits[-1].place}

    def wait(self, seconds: float) -> None:
        self.duration_s += seconds

    def take(self, hand: Side, name: str) -> None:
        """Reach for an object that lies here, and lift it."""
        _, spot = self._spots.pop(name)
        self._reach(hand, SPOTS[spot])
        self.holds.append(ScriptedHold(hand, name, self.duration_s))
        self._reach(hand, WORKING[hand])

    def use(self, hand: Side) -> None:
        """Move a hand to and fro."""
        x, y = WORKING[hand]
        for point in ((x - 25, y - 30), (x + 20, y + 10), (x, y)):
            self._reach(hand, point)

    def lower(self, hand: Side) -> None:
        """Take the hand out of view with whatever it holds, and bring it back."""
        self._reach(hand, LOWERED[hand])
        self.wait(1.5)
        self._reach(hand, WORKING[hand])

    def hand_over(self, hand: Side) -> None:
        """ScriptedHold the object in both hands for a while, and then in the other one."""
        name = self.held_by(hand)
        taker = other_side(hand)
        assert name is not None
        apart = 28 if hand == "right" else -28
        self._reach(hand, (320 + apart, 205))
        self._reach(taker, (320 - apart, 205))
        self.holds.append(ScriptedHold(taker, name, self.duration_s))
        self.wait(2.0)
        self._let_go(hand)
        self._reach(taker, WORKING[taker])

    def put(self, hand: Side, spot: int) -> None:
        """Put down what a hand holds, at an index in SPOTS."""
        name = self.held_by(hand)
        assert name is not None
        self._reach(hand, SPOTS[spot])
        self._spots[name] = (self.visits[-1].place, spot)
        self.lying[name].move(self.duration_s - REACH_S, self.duration_s, _in_world(*self._spots[name]))
        self._let_go(hand)

    def walk(self, place: str) -> None:
        """Move the camera to another place, which ends one visit and starts the next."""
        self.visits[-1] = replace(self.visits[-1], end_s=self.duration_s)
        self.camera.move(self.duration_s, self.duration_s + WALK_S, (PLACES.index(place) * PLACE_WIDTH, 0))
        self.wait(WALK_S)
        self.visits.append(ScriptedVisit(place, self.duration_s))

    def _reach(self, hand: Side, point: Point) -> None:
        self.hands[hand].move(self.duration_s, self.duration_s + REACH_S, point)
        self.wait(REACH_S)

    def _let_go(self, hand: Side) -> None:
        for index, hold in enumerate(self.holds):
            if hold.hand == hand:
                self.holds[index] = replace(hold, end_s=min(hold.end_s, self.duration_s))
        self._reach(hand, RESTING[hand])


def _in_world(place: str, spot: int) -> Point:
    x, y = SPOTS[spot]
    return PLACES.index(place) * PLACE_WIDTH + x, y


def demo_script() -> Script:
    """Return 45 seconds with four objects, three places with revisits, a carry, a hand-over and a hand out of view."""
    script = Script()
    script.wait(1.0)
    script.take("left", "mug")
    script.take("right", "bottle")
    script.use("right")
    script.put("right", 3)
    script.walk("desk")
    script.put("left", 1)
    script.take("right", "apple")
    script.lower("right")
    script.hand_over("right")
    script.put("left", 2)
    script.walk("workshop")
    script.take("left", "hammer")
    script.use("left")
    script.put("left", 0)
    script.walk("desk")
    script.take("left", "mug")
    script.use("left")
    script.walk("kitchen")
    script.put("left", 0)
    script.take("right", "bottle")
    script.use("right")
    script.put("right", 2)
    script.wait(1.0)
    return script


def random_script(rng: random.Random, seconds: float) -> Script:
    """Return a script of random movements that lasts at least `seconds`."""
    script = Script(tuple(rng.sample(OBJECTS, len(OBJECTS))))
    while script.duration_s < seconds:
        hand = rng.choice(SIDES)
        here = script.objects_here()
        empty_spots = [spot for spot in range(len(SPOTS)) if spot not in here.values()]
        chance = rng.random()
        if chance < 0.15:
            script.walk(rng.choice([place for place in PLACES if place != script.visits[-1].place]))
            script.wait(1.0)
        elif script.held_by(hand) is None:
            if here:
                script.take(hand, rng.choice(sorted(here)))
        elif chance < 0.25:
            script.lower(hand)
        elif chance < 0.45 and script.held_by(other_side(hand)) is None:
            script.hand_over(hand)
        elif chance < 0.55 or not empty_spots:
            script.use(hand)
        else:
            script.put(hand, rng.choice(empty_spots))
    return script
