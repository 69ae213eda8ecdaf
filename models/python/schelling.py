"""Schelling's segregation, as the ABM framework comparison declares it, at its small size.

Two groups share a town. In random order, each agent with too few neighbours of its own group moves to an empty house.
"""

import tickwork as tw

ticks, hz = 20, 1
settings = {
    "side": tw.setting(40, min=1, max=10_000),
    "agents": tw.setting(1000, min=0),
    "radius": tw.setting(1, min=0, max=10_000),  # of the square of houses that are neighbours
    "wanted": tw.setting(3, min=0),  # neighbours of its own group that make an agent happy
}


def set_up(w: tw.World, s: tw.Settings) -> None:
    w.component("pos", "x:i32=-1 y:i32=-1")
    w.component("group", "id:u8")
    w.component("mood", "happy:bool")
    w.table("agents", components="pos group mood")
    town = w.lattice("town", width=s.side, height=s.side, tables="agents", single=True)
    town.scatter(w.spawn_many("agents", s.agents // 2, {"group.id": 1}))
    town.scatter(w.spawn_many("agents", (s.agents + 1) // 2, {"group.id": 2}))
    w.look("agents", shape="square", by="group.id", colour="1=sky 2=orange")
    w.measure("happy", sum="mood.happy")

    @w.rule(tables="agents", order="shuffled")
    def settle(agent: tw.Agent, c: tw.Context) -> None:
        alike = sum(other.group.id == agent.group.id for other in town.neighbours(at=agent, radius=s.radius))
        if alike >= s.wanted:
            agent.mood.happy = True
        elif (house := town.random_empty()) is not None:
            town.move(agent, house)
