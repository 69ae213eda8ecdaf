"""Turns a row's rounds into its figures and its verdict."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from interval import Interval, count_to_clear, ratio, trimmed_mean
from measure import Output
from rows import PEERS, Row, Run

MET, MISSED, UNDECIDED, NO_PEER = "met", "MISSED", "undecided", "no peer"

Round = Mapping[Run, Output]  # processes that ran one after the other


@dataclass(frozen=True)
class Result:
    """A record of bench.json. Figures are medians in `unit`; the lead and the verdict come from the paired rounds."""

    workload: str
    tickwork: float
    best_peer: float | None
    peer_name: str | None
    limit: float | None
    unit: str
    against_peer: bool  # and not against a yardstick of our own
    lead: float | None  # how many times better than the rival; below 1, Tickwork loses
    lead_low: float | None
    lead_high: float | None
    rounds: int
    target: str | None
    verdict: str | None
    peers: dict[str, float]  # each in its fastest idiom


def figures(run: Run, member: str, rounds: Sequence[Round]) -> list[float]:
    return [outputs[run].numbers[member] for outputs in rounds if run in outputs]


def leads(row: Row, rounds: Sequence[Round]) -> dict[Run, Interval]:
    """Over each rival, from the rounds that both ran in. A figure of zero has no ratio."""
    found = {}
    for rival in row.rivals:
        both = [outputs for outputs in rounds if rival in outputs and row.ours in outputs]
        pairs = list(zip(figures(rival, row.rival_member, both), figures(row.ours, row.member, both), strict=True))
        if pairs and all(theirs > 0 and ours > 0 for theirs, ours in pairs):
            found[rival] = ratio(pairs)
    return found


def least(intervals: Sequence[Interval]) -> Interval:
    """The lead over the best rival, whichever that is: a target is met only if it is met against each."""
    return Interval(min(i.middle for i in intervals), min(i.low for i in intervals), min(i.high for i in intervals))


def verdict_of(row: Row, rounds: Sequence[Round]) -> str | None:
    if row.target and row.target.most:
        ours = trimmed_mean(figures(row.ours, row.member, rounds))
        return MET if ours.high <= row.target.most else MISSED if ours.low > row.target.most else UNDECIDED
    if row.target and row.target.least:
        ours = trimmed_mean(figures(row.ours, row.member, rounds))
        return MET if ours.low >= row.target.least else MISSED if ours.high < row.target.least else UNDECIDED
    if row.target and row.target.factor:
        if not (found := leads(row, rounds)):
            return NO_PEER
        lead, wanted = least(list(found.values())), 1 / row.target.factor
        return MET if lead.low >= wanted else MISSED if lead.high < wanted else UNDECIDED
    return None


def runs_to_decide(row: Row, rounds: Sequence[Round]) -> list[Run]:
    """What a further round needs: nothing if the row is decided, and no rival that is clearly beaten."""
    if not row.target or verdict_of(row, rounds) != UNDECIDED:
        return []
    factor = row.target.factor
    return [row.ours, *(rival for rival, lead in leads(row, rounds).items() if factor and lead.low < 1 / factor)]


def rounds_with(runs: Sequence[Run], rounds: Sequence[Round]) -> int:
    return sum(all(run in outputs for run in runs) for outputs in rounds)


def rounds_to_decide(row: Row, rounds: Sequence[Round], most: int) -> int:
    """About how many more rounds the row needs, to have no more than `most`; 0 if it is decided."""
    if not row.target or not (runs := runs_to_decide(row, rounds)) or (count := rounds_with(runs, rounds)) >= most:
        return 0
    if row.target.factor and count > 1:
        lead = least(list(leads(row, rounds).values()))
        ours = Interval(-math.log(lead.middle), -math.log(lead.high), -math.log(lead.low))
        return count_to_clear(ours, count, math.log(row.target.factor), most) - count
    ours = trimmed_mean(figures(row.ours, row.member, rounds))
    return count_to_clear(ours, count, row.target.most or row.target.least or 0, most) - count


def judge(row: Row, rounds: Sequence[Round]) -> Result:
    others = {run: figures(run, row.rival_member, rounds) for run in (*row.rivals, *row.beside)}
    medians = {run: statistics.median(values) for run, values in others.items() if values}
    peers: dict[str, float] = {}
    for run in sorted(medians, key=medians.__getitem__):
        if run.program in PEERS:
            peers.setdefault(PEERS[run.program], medians[run])

    found = leads(row, rounds)
    lead = least(list(found.values())) if found else None
    bounded = lead if lead and math.isfinite(lead.high) else None
    rival = min(found, key=lambda run: found[run].middle, default=next((r for r in row.rivals if r in medians), None))
    limit = (row.target.most or row.target.least) if row.target else None
    if row.target and row.target.factor and rival:
        limit = row.target.factor * medians[rival]
    ours = figures(row.ours, row.member, rounds)
    return Result(
        workload=row.name,
        tickwork=statistics.median(ours),
        best_peer=medians[rival] if rival else None,
        peer_name=(row.rival_name or PEERS[rival.program]) if rival else None,
        limit=limit,
        unit=row.unit,
        against_peer=rival is not None and rival.program in PEERS,
        lead=lead.middle if lead else None,
        lead_low=bounded.low if bounded else None,
        lead_high=bounded.high if bounded else None,
        rounds=sum(row.ours in outputs and (not rival or rival in outputs) for outputs in rounds),
        target=row.target.text if row.target else None,
        verdict=verdict_of(row, rounds),
        peers=peers,
    )
