"""The Boltzmann wealth model, as in Mesa's examples.

Agents start with a coin each. One by one, in a new random order each tick, they step to a cell nearby, and if they have
a coin give it to another who is there. Fair exchanges are enough to make a few rich and most poor.
"""

import tickwork as tw

ticks, hz = 100, 1
settings = {"agents": tw.setting(100, min=0), "side": tw.setting(10, min=2, max=10_000)}


def set_up(w: tw.World, s: tw.Settings) -> None:
    w.component("pos", "x:i32=-1 y:i32=-1")
    w.component("wealth", "coins:i32=1")
    w.table("agents", components="pos wealth")
    market = w.lattice("market", width=s.side, height=s.side, tables="agents")
    market.scatter(w.spawn_many("agents", s.agents))

    @w.rule(tables="agents", order="shuffled")
    def trade(agent: tw.Agent, c: tw.Context) -> None:
        market.step_randomly(agent)
        if agent.wealth.coins > 0 and (other := market.pick(at=agent)):
            agent.wealth.coins -= 1
            other.wealth.coins += 1
