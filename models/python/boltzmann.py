"""The Boltzmann wealth model, as in Mesa's examples.

Agents start with a coin each. One by one, in a new random order each tick, they step to a cell nearby, and if they have
a coin give it to another who is there. Fair exchanges are enough to make a few rich and most poor.
"""

import numpy as np
import tickwork as tw

ticks, hz = 100, 1
settings = {"agents": tw.setting(100, min=0), "side": tw.setting(10, min=2, max=10_000)}


def gini(c: tw.Batch) -> float:
    """0 if all have the same, and near 1 if one has it all."""
    coins = np.sort(c["agents:wealth.coins"]).astype(np.int64)
    gaps = coins @ np.arange(1 - len(coins), len(coins), 2)  # between each pair, summed
    return float(gaps / (len(coins) * coins.sum())) if coins.any() else 0.0


def set_up(w: tw.World, s: tw.Settings) -> None:
    w.component("pos", "x:i32=-1 y:i32=-1")
    w.component("wealth", "coins:i32=1")
    w.table("agents", components="pos wealth")
    market = w.lattice("market", width=s.side, height=s.side, tables="agents")
    market.scatter(w.spawn_many("agents", s.agents))
    w.look("agents", shape="person", by="wealth.coins", colour="grey yellow red")
    w.measure("gini", gini)

    @w.rule(tables="agents", order="shuffled")
    def trade(agent: tw.Agent, c: tw.Context) -> None:
        market.step_randomly(agent)
        if agent.wealth.coins > 0 and (other := market.pick(at=agent)):
            agent.wealth.coins -= 1
            other.wealth.coins += 1
