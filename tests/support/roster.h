/* A slow, obvious twin of several tables between which entities move: one array of structs, searched from the start.
 * It predicts who lives where with what. reference.h predicts handles and the order of rows, for one table. */
#ifndef TESTS_ROSTER_H
#define TESTS_ROSTER_H

#include <tickwork/tickwork.h>

enum { ROSTER_ROOM = 600, LONGEST_PATH = 40 };

/* UNITS grows, and requires hp and path; CORPSES evicts by id, and may have path; PENS refuses, and may have hp. All
 * require id and may have shield. */
typedef enum place { UNITS, CORPSES, PENS, PLACES } place;
enum { CORPSE_ROOM = 12, PEN_ROOM = 6 };

typedef struct member {
    tw_entity entity, pal; /* `pal` is marked @clear, and is part of id */
    place place;
    int32_t id, hp, shield;
    bool has_hp, has_shield, has_path;
    int32_t length;
    int16_t path[LONGEST_PATH];
} member;

typedef struct roster {
    member members[ROSTER_ROOM];
    int count;
} roster;

/* Defines the components and the three tables, whose ids are those of `place` plus 1. */
void roster_define(tw_world *w);
/* NULL if it is not alive. */
member *roster_find(roster *r, tw_entity entity);
int roster_count(const roster *r, place where);
/* Whether `count` more fit, if need be by evicting; and the eviction that makes room for them. */
bool roster_admits(const roster *r, place where, int count);
void roster_make_room(roster *r, place where, int count);
/* Adds it with the components that its place requires, and without those that the place lacks. */
void roster_add(roster *r, member values);
void roster_remove(roster *r, tw_entity entity);
/* There is room. */
void roster_move(roster *r, tw_entity entity, place to);
void roster_splice(member *it, int at, int removed, int count, const int16_t *elements);
/* Fails the test unless the world has exactly these. */
void roster_expect(const roster *r, tw_world *w);

#endif
