"""An epidemic among people who have households and a network of contacts. A tick is a day.

Each infectious person exposes each housemate and each contact with some chance, and a few people anywhere. The
susceptible who are exposed catch it (E), later become infectious (I), and then recover (R).

With no spread at home or among contacts, the people are well mixed: R0 is `spread.anywhere / recovery`, and the share z
that ever catches it solves z = 1 - exp(-R0 z).
"""

import numpy as np
import tickwork as tw


def chance(default: float) -> object:
    return tw.setting(default, min=0, max=1)


ticks, hz = 100, 1
settings = {
    "people": tw.setting(1_000_000, min=1),
    "household": tw.setting(4, min=1),  # people
    "contacts": tw.setting(8, min=0),  # of a person, on average
    "first_cases": tw.setting(1000, min=0),
    "spread": {"home": chance(0.1), "contact": chance(0.04), "anywhere": tw.setting(0.05, min=0)},
    "onset": chance(0.25),
    "recovery": chance(0.2),
}


def set_up(w: tw.World, s: tw.Settings) -> None:
    w.component("ill", "stage:enum(S,E,I,R)")
    w.component("risk", "exposures:u16@reset")
    w.component("home", "house:i32")
    people = w.table("people", components="ill risk home")
    w.spawn_many(people, s.people, {"home.house": np.arange(s.people) // s.household})
    w.ref("ill.stage").set_many(w.random_sample(people.entities(), min(s.first_cases, s.people)), "I")
    households = w.groups("households", table=people, by="home.house")
    contacts = w.network("contacts", table=people)
    contacts.link_rows(*(w.random_integer(0, s.people - 1, s.people * s.contacts // 2) for _ in range(2)))
    w.look("people", by="ill.stage", colour="S=blue E=yellow I=red R=grey")
    w.measure("stages", count="people", by="ill.stage")

    @w.rule(tables="people")
    def expose(person: tw.Agent, c: tw.Context) -> None:
        if person.ill.stage == "I":
            for other in households.members(person.home.house, other_than=person):
                if person.random() < s.spread.home:
                    c.add("risk.exposures", other, 1)
            for other in contacts.neighbours(person):
                if person.random() < s.spread.contact:
                    c.add("risk.exposures", other, 1)
            for _ in range(person.random_poisson(s.spread.anywhere)):
                c.add("risk.exposures", c.pick("people"), 1)

    @w.rule(tables="people")
    def progress(person: tw.Agent, c: tw.Context) -> None:
        luck = person.random()
        if person.ill.stage == "S" and person.risk.exposures > 0:
            person.ill.stage = "E"
        elif person.ill.stage == "E" and luck < s.onset:
            person.ill.stage = "I"
        elif person.ill.stage == "I" and luck < s.recovery:
            person.ill.stage = "R"
