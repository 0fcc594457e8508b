"""Planning an episode, by generate and test: draw an activity and a place, and keep what fits.

The company take their places first. The resident's whole story is then planned round them, and
theirs round the resident's.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from ....core.rig import Rig
from ....core.streams import stream
from ....scenes.schema.subjects.motion import DailySettings
from ....scenes.schema.subjects.subject import SubjectSettings
from ...people.figures import Actor
from ...rooms.plan import FloorPlan
from ..moves import falls, floor, furniture
from ..moves.animation import RATE, frames_in
from ..moves.floor import Visit
from ..moves.mover import ANKLES, BlockedError, Stance, Stretch
from ..moves.ragdoll import TRUNK
from .agents import Agent
from .episodes import Episode, Life
from .sites import Sites, choose, sites_in

_TAKES, _TRIES = 4, 8
_AFTER_A_FALL = 3.0  # seconds, at least, from its impact to the episode's end
_LANDINGS = {
    "forward": (0, 1.4),
    "backward": (-1.2, 0),
    "sideways": (0, 1.2),
    "collapse": (-0.5, 0.5),
}


def plan_episode(
    settings: SubjectSettings,
    plan: FloorPlan,
    rig: Rig,
    member: Callable[[int], Actor],
    key: tuple[int, int],
) -> Episode | None:
    """The episode of a seed and a sequence, or None if nobody can stand in the room."""
    daily, sites, episode = settings.daily, sites_in(plan, rig), None
    assert daily
    actors, duration = list(map(member, range(daily.people))), settings.sequence.duration
    has_fall = stream(*key, "fall").random() < daily.fall
    for take in range(_TAKES):
        planner = _Planner(daily, sites, stream(*key, f"daily {take}"), frames_in(duration) + 1)
        # The company may be what leaves no room for a fall.
        count = len(actors), len(actors), (len(actors) + 1) // 2, 1
        agents = planner.plan(actors[: count[take]], has_fall)
        if agents:
            lives = tuple(
                Life(each.actor, each.mover, each.stretches, each.first) for each in agents
            )
            if planner.fall is not None or not has_fall:
                return Episode(key[1], duration, plan, lives)
            episode = episode or Episode(key[1], duration, plan, lives)
    return episode


class _Planner:
    def __init__(
        self, settings: DailySettings, sites: Sites, rng: np.random.Generator, frames: int
    ) -> None:
        self.settings, self.sites, self.rng, self.frames = settings, sites, rng, frames
        self.fall: tuple[int, Stretch] | None = None
        """The frame of the fall's impact, and the fall."""
        self._resident: Agent | None = None

    def plan(self, actors: list[Actor], has_fall: bool) -> list[Agent]:
        """The resident and whoever else finds room; nobody, if the resident finds none."""
        resident, *company = (Agent(actor, self.sites, self.rng) for actor in actors)
        self._resident = resident
        placed: list[Agent] = []
        for agent in company:
            agent.others = list(placed)
            if self._settle_in(agent):
                agent.start_at_rest()
                placed.append(agent)
        resident.others = placed
        if not (self._anything(resident) or _tried(partial(self._activity, resident, "walk"))):
            return []
        if has_fall:
            self._until_the_fall(resident)
        if self.fall is None:
            # Nothing is known of how they came there, so start anywhere in the first activity.
            resident.first = -int(self.rng.integers(resident.clock))
        self._live(resident)
        for agent in placed:
            agent.others = [other for other in (resident, *placed) if other is not agent]
            self._live(agent, helps=self.rng.random() < self.settings.helps)
        return [resident, *placed]

    def _live(self, agent: Agent, helps: bool = False) -> None:
        """One activity after another, to the episode's end."""
        rng, alarm = self.rng, self.frames
        if helps and self.fall:
            alarm = self.fall[0] + frames_in(rng.uniform(0.7, 2))
        while agent.clock < self.frames:
            rest = self._rest(agent)
            agent.wait(min(rest, (min(alarm, self.frames) - agent.clock) / RATE))
            if agent.clock >= self.frames:
                break
            if not _tried(agent.rise, 2):
                agent.wait(2)
            elif agent.clock >= alarm and self.fall:
                alarm = self.frames
                if _tried(partial(self._help, agent, self.fall[1])):
                    agent.wait(rng.uniform(5, 20))
            elif agent.clock < self.frames and not self._anything(agent):
                agent.wait(1.5)

    def _rest(self, agent: Agent) -> float:
        if agent.visit.rest == "fallen":
            recovers = self.rng.random() < self.settings.recovers
            return self.rng.uniform(3, 8) if recovers else self.frames / RATE
        mean = 0.7 if agent.visit.rest == "stand" else self.settings.rest
        return self.rng.gamma(3, mean / 3)

    def _settle_in(self, agent: Agent) -> bool:
        """Some company stay in a seat throughout, as one must in a wheelchair."""

        def stay() -> None:
            perch = self.sites.perch(self.rng, self._seen(), ("seat", "wheelchair"), reached=False)
            agent.do([], furniture.stay_seated(agent.mover, perch))

        stays = "sit" in self.settings.activities and self.rng.random() < 0.2
        return (stays and _tried(stay, 3)) or self._anything(agent)

    def _anything(self, agent: Agent) -> bool:
        """Each activity has several tries, or the easiest would be the commonest."""
        names = self._shuffled(self.settings.activities)
        if agent is not self._resident:  # company seldom lie on the floor
            names.sort(key=lambda name: name == "lie_down")
        return any(_tried(partial(self._activity, agent, name), 4) for name in names)

    def _shuffled(self, names: Sequence[str]) -> list[str]:
        """Each once. One that is repeated tends to come sooner."""
        return list(dict.fromkeys(self.rng.permutation(names).tolist()))

    def _activity(self, agent: Agent, name: str) -> None:
        mover, sites, rng, seen = agent.mover, self.sites, self.rng, self._seen()
        if name == "sit":
            perch = sites.perch(rng, seen, ("seat", "bed"), reached=True)
            return _go(agent, perch.stance, partial(furniture.sit, mover, perch))
        if name == "go_to_bed":
            perch, bed = sites.bedside(mover, seen, sofas=True)
            return _go(agent, perch.stance, partial(furniture.go_to_bed, mover, perch, bed))
        if name == "lie_down":
            forwards = rng.random() < 0.4
            stance = agent.somewhere(seen, (-0.8, 0.8) if forwards else (-1.25, 0.3))
            return _go(agent, stance, partial(floor.lie_down, mover, stance, forwards))
        stance = agent.somewhere(seen, {"pick_up": (0, 0.45), "kneel": (-0.6, 0)}.get(name, (0, 0)))
        moves = {"stand": floor.gesture, "pick_up": floor.pick_up, "kneel": floor.kneel}
        move = moves.get(name, lambda *_: Visit([], "stand"))
        return _go(agent, stance, partial(move, mover, stance))

    def _help(self, agent: Agent, fall: Stretch) -> None:
        chest = fall.track.places[-1] + 0.3 * fall.track.axes()[1]
        stance = self.sites.beside(self.rng, chest[:2])
        _go(agent, stance, partial(floor.kneel, agent.mover, stance))

    def _until_the_fall(self, agent: Agent) -> None:
        """Plan as far as a fall, and then shift the story so that the fall is at a drawn time."""
        rng, latest = self.rng, self.frames - frames_in(_AFTER_A_FALL)
        impact = round(rng.uniform(0.5, 1) * min(latest, 0.75 * self.frames))
        for _ in range(self.frames):
            agent.wait(self._rest(agent))
            if not _tried(agent.rise, 3):
                return
            if agent.clock + 3 * RATE > impact or not self._anything(agent):
                break
        hidden, kinds = rng.random() < self.settings.hidden, self._shuffled(self.settings.falls)
        for behind, kind in [(True, e) for e in kinds[:3] if hidden] + [(False, e) for e in kinds]:
            if _tried(partial(self._fall, agent, kind, behind), 3 if behind else 5):
                fall = agent.stretches[-1]
                frame = agent.clock - fall.track.frames + (fall.impact or 0)
                agent.first = min(impact - frame, 0)
                self.fall = agent.first + frame, fall
                return

    def _fall(self, agent: Agent, kind: str, hidden: bool) -> None:
        way, visit = self._way_to_fall(agent, kind, hidden)
        fall = visit.entry[-1]
        trunk = agent.mover.spheres(fall.track.cut(-1))[0, TRUNK[agent.mover.linkage.owners], :3]
        share = float(self.sites.hidden(trunk).mean())
        if self.sites.in_view(trunk).mean() < 0.5 or (hidden and share < 0.5):
            raise BlockedError
        agent.do(way, visit._replace(entry=[fall._replace(hidden=share)]))

    def _way_to_fall(self, agent: Agent, kind: str, hidden: bool) -> tuple[list[Stretch], Visit]:
        mover, sites, rng = agent.mover, self.sites, self.rng
        if kind == "wall":
            gap = mover.draw(0.32, 0.4)
            stance = sites.by_wall(rng, gap, hidden)
            return agent.way_to(stance), falls.slide_down(mover, stance, gap)
        if kind in ("chair", "bed"):
            if kind == "bed":
                perch, bed = sites.bedside(mover, True, sofas=False)
                way, visit = agent.way_to(perch.stance), furniture.go_to_bed(mover, perch, bed)
                fall = falls.off_bed(mover, perch, bed, visit.entry[-1].track)
            else:
                perch = sites.perch(rng, True, ("seat",), reached=True)
                way, visit = agent.way_to(perch.stance), furniture.sit(mover, perch)
                fall = falls.off_chair(mover, perch, visit.entry[-1].track)
            stay = visit.entry[-1].track.held(frames_in(0.5 + rng.gamma(3, self.settings.rest / 3)))
            return [*way, *visit.entry, Stretch(visit.rest, stay, perch.item.kind)], fall
        stance, side = agent.somewhere(True, _LANDINGS[kind], hidden), choose(rng, (-1, 1))
        if kind == "forward" and rng.random() < 0.65:
            return self._trip(agent, Stance(stance.ahead(1.3), stance.yaw))
        stance = stance._replace(yaw=stance.yaw - 90 * side * (kind == "sideways"))
        way = agent.way_to(stance)
        pause = Stretch("stand", way[-1].track.held(frames_in(mover.draw(0, 1.2))))
        return [*way, pause], falls.topple(mover, stance, kind, side)

    def _trip(self, agent: Agent, goal: Stance) -> tuple[list[Stretch], Visit]:
        """A foot is caught as it passes the other, a body's length short of the goal."""
        track = agent.walk_to(goal)
        ankles = agent.mover.joints(track)[:, ANKLES]
        speeds = np.linalg.norm(np.diff(ankles, axis=0), axis=2).max(axis=1) * RATE
        far = np.hypot(*(track.places[1:, :2] - goal.spot).T) > 1.2
        swinging = (speeds > np.roll(speeds, 1)) & (speeds >= np.roll(speeds, -1)) & (speeds > 1)
        caught = choose(self.rng, np.flatnonzero(swinging & far)[-1:].tolist())
        way = [Stretch("walk", agent.mover.checked(track.cut(0, caught - 2)))]
        return way, falls.trip(agent.mover, track.cut(caught - 2, caught + 1))

    def _seen(self) -> bool:
        return self.rng.random() < self.settings.in_view


def _go(agent: Agent, stance: Stance, visit: Callable[[], Visit]) -> None:
    """Walk somewhere and do something. The walk is checked first, as it is cheaper."""
    way = agent.way_to(stance)
    agent.check(way, stays=False)
    agent.do(way, visit())


def _tried(move: Callable[[], object], tries: int = _TRIES) -> bool:
    for _ in range(tries):
        with suppress(BlockedError):
            move()
            return True
    return False
