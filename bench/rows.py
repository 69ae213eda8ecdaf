"""The rows of the benchmark: what each one runs, and its target. A new row is one more entry of ROWS."""

from dataclasses import dataclass, replace

# A program is bench_<name>.
TICKWORK, FLECS, ENTT, BARE, NUMPY, ECOSYSTEM = "tickwork", "flecs", "entt", "bare", "numpy", "ecosystem"
LUA, LUAECS, FLUIDFLOW, INSPECTOR = "lua", "luaecs", "fluidflow", "inspector"
PYTHON, ARRAYS, MESA = "python", "arrays", "mesa"
PEERS = {FLECS: "flecs", ENTT: "EnTT", BARE: "plain C", ECOSYSTEM: "plain C", NUMPY: "NumPy", ARRAYS: "NumPy"}
PEERS |= {LUAECS: "luaecs", FLUIDFLOW: "fluidflow", MESA: "Mesa"}
SCIPY, PARQUET, RANKS = "scipy", "parquet", "ranks"
PEERS |= {SCIPY: "SciPy"}
ARK, CLASSIC, NUMBA = "ark", "classic", "numba"
PEERS |= {ARK: "Ark.jl", CLASSIC: "plain C", NUMBA: "Numba"}
# The agents that each model of the ABM framework comparison starts with, at its two sizes.
CLASSIC_AGENTS = {"abm-wolf-sheep-small": 100, "abm-wolf-sheep-large": 1500}
CLASSIC_AGENTS |= {"abm-flocking-small": 200, "abm-flocking-large": 400}
CLASSIC_AGENTS |= {"abm-schelling-small": 1000, "abm-schelling-large": 8000}
K, M = 1000, 1000000
TICKS = 64  # of the ecosystem
ONE_THREAD = "Tickwork, one thread"
FIRST_ROUNDS = 3  # that a row gets before its verdict is first looked at


@dataclass(frozen=True)
class Run:
    """One process. Rows that name the same run share its measurements."""

    program: str
    workload: str  # "name" or "name:idiom"
    entities: int
    threads: int = 1
    steps: int = 0  # the contestant's ROUNDS argument; 0 leaves it to the harness

    @property
    def question(self) -> tuple[str, int, int]:
        """Runs with the same question must give the same answer."""
        seeds = self.workload in CLASSIC_AGENTS  # of which a slow contestant gets fewer
        return self.workload.partition(":")[0], self.entities, 0 if seeds else self.steps


@dataclass(frozen=True)
class Target:
    """Tickwork's figure may be `factor` times that of the best rival, or without a factor, `most` or `least`."""

    text: str
    factor: float | None = None
    most: float | None = None
    least: float | None = None


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    ours: Run
    rivals: tuple[Run, ...] = ()  # the best of these is the yardstick
    target: Target | None = None
    beside: tuple[Run, ...] = ()  # only shown
    member: str = "figure"  # of our run's output
    rival_member: str = "figure"
    rival_name: str = ""  # for a rival that is Tickwork itself
    rounds: int = FIRST_ROUNDS
    headline: str = ""  # what it measures, if it is in the page's first table

    @property
    def runs(self) -> tuple[Run, ...]:
        return (self.ours, *self.rivals, *self.beside)


A_FRAME = Target("a 60 Hz frame", most=1e9 / 60)


def costly(*rows: Row) -> tuple[Row, ...]:
    """Rows whose round takes many seconds start with the fewest that give an interval."""
    return tuple(replace(row, rounds=2) for row in rows)


def headline(words: str, row: Row, rounds: int = 5) -> Row:
    return replace(row, headline=words, rounds=rounds)


def faster(times: float) -> Target:
    return Target(f"{times:g}x faster", factor=1 / times)


def within(times: float, of: str) -> Target:
    return Target(f"within {times:g}x of {of}", factor=times)


def runs(program: str, workload: str, entities: int, idioms: str = "", threads: int = 1) -> tuple[Run, ...]:
    names = [f"{workload}:{idiom}" for idiom in idioms.split()] or [workload]
    return tuple(Run(program, name, entities, threads) for name in names)


def size_name(entities: int) -> str:
    return f"{entities // M}m" if entities >= M else f"{entities // K}k" if entities >= K else str(entities)


def contest(
    name: str,
    ours: str,
    entities: int,
    target: Target | None,
    *,
    unit: str = "ns an entity",
    flecs: str = "",
    entt: str = "",
    bare: str = "",
) -> Row:
    """Our workload against the listed idioms of both libraries, beside plain C."""
    workload = ours.partition(":")[0]
    peers = runs(FLECS, workload, entities, flecs) + runs(ENTT, workload, entities, entt)
    return Row(name, unit, Run(TICKWORK, ours, entities), peers, target, runs(BARE, workload, entities, bare))


def without_c(row: Row) -> Row:
    return replace(row, beside=())


def against_entt(name: str, unit: str, ours: Run, target: Target | None = None) -> Row:
    return Row(name, unit, ours, runs(ENTT, ours.workload.partition(":")[0], ours.entities), target)


def move(entities: int) -> Row:
    row = contest(f"move-{size_name(entities)}", "move", entities, within(1.1, "plain C"))
    return replace(row, rivals=row.beside, beside=row.rivals)


def against_flecs(name: str, workload: str, entities: int, target: Target, threads: int = 1) -> Row:
    ours = Run(TICKWORK, workload, entities, threads)
    return Row(name, "ns an entity", ours, (replace(ours, program=FLECS),), target)


def filters(percent: int) -> tuple[Row, Row]:
    name, unit = f"filter-{percent}", "ns a match"
    packed = within(1.5, "packed")
    return (
        contest(name, name, M, faster(3), unit=unit, flecs="can-toggle", entt="view"),
        contest(f"{name}-sorted", f"{name}:sorted", M, packed, unit=unit, flecs="table", entt="group", bare="sorted"),
    )


def ecosystem(entities: int, threads: int = 1, ticks: int = TICKS) -> Run:
    return Run(TICKWORK, "ecosystem", entities, threads, ticks)


def in_regions(entities: int, threads: int = 1, ticks: int = TICKS) -> Run:
    return Run(TICKWORK, "ecosystem-split", entities, threads, ticks)


TWO_RANKS = replace(in_regions(M), program=RANKS)


def ecosystem_against_c(entities: int, threads: int, times: float) -> Row:
    name = f"ecosystem-{size_name(entities)}" + ("-2t" if threads > 1 else "")
    peer = replace(in_regions(entities), program=ECOSYSTEM)
    return Row(name, "ns a creature", in_regions(entities, threads), (peer,), faster(times))


def against_itself(name: str, unit: str, ours: Run, other: Run, called: str, times: float | None) -> Row:
    target = within(times, called) if times else None
    return Row(name, unit, ours, (other,), target, rival_name=f"Tickwork, {called}")


def growth(entities: int, times: float | None = None, ticks: int = TICKS) -> Row:
    """Against the better of the two ways to run 100,000."""
    large, small = in_regions(entities, ticks=ticks), in_regions(100 * K, ticks=ticks)
    row = against_itself(f"growth-{size_name(entities)}", "ns a creature", large, small, "100k", times)
    return replace(row, rivals=(small, ecosystem(100 * K, ticks=ticks)))


def tick(name: str, member: str, times: float | None) -> Row:
    row = against_itself(name, "ns a tick", in_regions(M), in_regions(M), "the median tick", times)
    return replace(row, member=member, rival_member="median_tick")


def two_threads(one: Run) -> Row:
    name = f"threads-{one.workload}-{size_name(one.entities)}"
    return against_itself(name, "ns an entity", replace(one, threads=2), one, "one thread", 1.05)


def snapshot(idiom: str, entities: int) -> Row:
    ours, memcpy = runs(TICKWORK, "snapshot", entities, f"{idiom} memcpy")
    name = f"snapshot-{idiom}-{size_name(entities)}"
    return Row(name, "ns a copy", ours, (memcpy,), within(2, "memcpy"), rival_name="memcpy")


def kept_ticks(workload: str, entities: int) -> tuple[Row, Row]:
    ours, snapshots = runs(TICKWORK, workload, entities, "ticks snapshots")
    memory = against_itself(f"{workload}-memory", "bytes", ours, ours, "the state", 2)
    return (
        Row(workload, "ns a tick", ours, (snapshots,), faster(20), rival_name="Tickwork, a snapshot"),
        replace(memory, member="held", rival_member="state"),
    )


def against_the_first(workload: str, entities: int, called: str) -> Row:
    """The first hash or keyframe of a world has to go through all of it."""
    run = Run(TICKWORK, workload, entities)
    return Row(workload, "ns a tick", run, (run,), faster(20), rival_member="first", rival_name=f"Tickwork, {called}")


def waiting_timers(workload: str) -> Row:
    """A tick in which a hundred timers are due, with and without a million that wait."""
    waiting, alone = runs(TICKWORK, workload, M, "waiting alone")
    return against_itself(f"{workload}-1m", "ns a tick", waiting, alone, "none waiting", 1.25)


def against_numpy(workload: str, steps: int) -> Row:
    ours = Run(TICKWORK, workload, M, steps=steps)
    return Row(f"{workload}-1m", "ns a file", ours, (replace(ours, program=NUMPY),), faster(3))


def against_getfield(workload: str, target: Target | None) -> Row:
    ours, getfield = runs(TICKWORK, workload, 100 * K, "cached getfield")
    return Row(workload, "ns a read", ours, (getfield,), target, rival_name="lua_getfield")


def against_luaecs(name: str, idiom: str, target: Target | None) -> Row:
    return Row(name, "ns an entity", Run(LUA, f"lua-move:{idiom}", M), runs(LUAECS, "lua-move", M), target)


def python_move(name: str, idiom: str) -> Row:
    """Both sides make the same calls of NumPy."""
    ours = Run(PYTHON, f"python-move:{idiom}", M)
    return Row(name, "ns an entity", ours, (replace(ours, program=ARRAYS),), within(1.1, "NumPy"))


def python_churn(name: str, idioms: str, target: Target | None) -> Row:
    return Row(
        name, "ns a replacement", Run(PYTHON, "python-churn", M), runs(ARRAYS, "python-churn", M, idioms), target
    )


def python_stages(field_type: str, times: float | None) -> Row:
    ours, numbers = (Run(PYTHON, f"python-stages:{idiom}", M, steps=20) for idiom in (field_type, "u8"))
    return against_itself(f"python-{field_type}", "ns an entity", ours, numbers, "a u8", times)


def parquet_load(entities: int) -> Row:
    run = Run(PARQUET, "parquet-load", entities, steps=4)
    name, target = f"parquet-load-{size_name(entities)}", within(2, "reading it")
    return Row(name, "ns a person", run, (run,), target, rival_member="read", rival_name="pyarrow's reading")


def python_variates(workload: str) -> Row:
    keyed, rng = (Run(PYTHON, f"{workload}:{idiom}", 100 * K, steps=20) for idiom in ("keyed", "rng"))
    return against_itself(workload, "ns a draw", keyed, rng, "NumPy's generator", None)


def life(idiom: str, cells: int) -> Run:
    return Run(PYTHON, f"python-life:{idiom}", cells, steps=8)


def life_against_numpy(idiom: str) -> Row:
    rivals = tuple(replace(life(each, 4096**2), program=ARRAYS) for each in ("slices", "rolls"))
    return Row(f"python-life-{idiom}", "ns a cell", life(idiom, 4096**2), rivals, faster(3))


def per_cell(name: str, large: Run) -> Row:
    return against_itself(name, "ns a cell", large, replace(large, entities=large.entities // 10), "a tenth", 2.5)


def classic(name: str, target: Target, seeds: int, mesa_seeds: int) -> Row:
    ours = Run(PYTHON, name, CLASSIC_AGENTS[name], steps=seeds)
    beside = (replace(ours, program=CLASSIC), replace(ours, program=MESA, steps=mesa_seeds))
    return Row(name, "ms a run", ours, (replace(ours, program=ARK),), target, beside)


def sweep(name: str, animals: int, target: Target | None) -> Row:
    run = Run(PYTHON, "sweep", animals, steps=K)
    return Row(name, "ms a run", run, (run,), target, rival_member="loop", rival_name="Tickwork, a bare loop")


def hundredfold(model: str) -> Row:
    """The large size on 100 times the area, which takes a peer too long to be run twice."""
    ours = Run(PYTHON, f"abm-{model}-large", 100 * CLASSIC_AGENTS[f"abm-{model}-large"], steps=1)
    ark, plain = (replace(ours, program=program) for program in (ARK, CLASSIC))
    return Row(f"abm-{model}-100x", "ms a run", ours, (ark,), beside=(plain,), rounds=1)


def branching(name: str, threads: int, rival: Run, called: str, target: Target) -> Row:
    ours = replace(BRANCHING_IN_C, program=PYTHON, workload="rule-branching:rule", threads=threads)
    return Row(name, "ns an entity", ours, (rival,), target, rival_name=f"Tickwork, {called}")


def against_fluidflow(workload: str) -> Row:
    ours = Run(TICKWORK, workload, K)
    return Row(workload, "ns a pipe", ours, (replace(ours, program=FLUIDFLOW),), faster(2))


def worst_update(event: str, shape: str) -> Row:
    run = Run(TICKWORK, f"pipes-{event}:{shape}", 10 * K)
    row = against_itself(f"pipes-{event}-{shape}", "ns an update", run, run, "a steady one", 5)
    return replace(row, member="worst", rival_member="steady")


def pipe_levels(entities: int) -> Row:
    read, copy = runs(TICKWORK, "pipes-levels", entities, "read copy")
    return against_itself(f"pipes-levels-{size_name(entities)}", "ns a pipe", read, copy, "a column's copy", 3)


def inspected(idiom: str, entities: int, ticks: int, times: float) -> Row:
    alone = Run(INSPECTOR, "ecosystem", entities, threads=2, steps=ticks)
    ours = replace(alone, workload=f"ecosystem:{idiom}")
    return against_itself(
        f"inspector-{idiom}-{size_name(entities)}", "ns a creature", ours, alone, "no inspector", times
    )


def filtered_search(share: str) -> Row:
    ours, everyone = (Run(TICKWORK, f"search-{each}", 100 * K) for each in (share, "all"))
    return against_itself(ours.workload, "ns a probe", ours, everyone, "unfiltered", 2)


def ten_times(workload: str, n: int, unit: str, member: str = "figure") -> Row:
    """At ten times the size, against itself. A cost that grew as the square would be ten times as much for each."""
    name = f"cost-{workload.replace(':', '-')}" + ("" if member == "figure" else f"-{member}")
    times = 2.5 if member == "figure" else 1.25
    row = against_itself(name, unit, Run(TICKWORK, workload, 10 * n), Run(TICKWORK, workload, n), "a tenth", times)
    return replace(row, member=member, rival_member=member)


LEVEL = Target("level", factor=1)
SPARSE, SPARSE_SORTED = filters(1)
PATCH = replace(ecosystem(100 * K), workload="ecosystem-patch")
# The half that is timed has one keyframe, as any 600 ticks do.
UNRECORDED = ecosystem(100 * K, threads=2, ticks=1200)
RECORDED = replace(UNRECORDED, workload="ecosystem:recorded")

NETWORK_SUM, NETWORK_EDIT, NETWORK_BUILD = (Run(TICKWORK, f"network-{job}", 4 * M) for job in ("sum", "edit", "build"))
CSR_PRODUCT = replace(NETWORK_SUM, program=SCIPY)

BRANCHING_IN_C = Run(TICKWORK, "rule-branching", M, steps=40)
BRANCHING_IN_NUMPY = replace(BRANCHING_IN_C, program=PYTHON, workload="rule-branching:numpy")
SEIR = Run(PYTHON, "abm-seir", M, steps=100)
SEIR_IN_NUMBA = replace(SEIR, program=NUMBA)
SEIR_BY_DRAWS, SEIR_BY_GAPS = (replace(SEIR, program=ARRAYS, workload=f"abm-seir:{way}") for way in ("draws", "gaps"))

ROWS: tuple[Row, ...] = (
    move(16 * K),
    headline("one small system over 1 million", move(M)),
    *costly(move(10 * M), replace(move(100 * M), beside=())),
    Row("move-1m-against-structs", "ns an entity", Run(TICKWORK, "move", M), runs(BARE, "move", M, "structs")),
    headline("six systems over 1 million", contest("frame-1m", "frame", M, faster(1.8))),
    headline("six systems over 10 million", contest("frame-10m", "frame", 10 * M, faster(2)), FIRST_ROUNDS),
    against_flecs("frame-1m-2t", "frame", M, faster(1.5), threads=2),
    against_flecs("frame-10m-2t", "frame", 10 * M, faster(1.5), threads=2),
    headline("spawning, a call each", contest("spawn", "spawn", M, faster(2.5))),
    headline("spawning in one call", without_c(contest("spawn-bulk", "spawn-bulk", M, faster(5)))),
    headline("destroying in one call", contest("destroy", "destroy:batch", M, faster(4), entt="range each")),
    contest("destroy-each", "destroy:each", M, None, entt="each"),
    headline("a tenth die and are replaced", contest("churn", "churn", M, faster(6), unit="ns a replacement")),
    headline("reading one entity", contest("lookup", "lookup:ref", M, faster(1.2), unit="ns a read", flecs="get ref")),
    against_entt("lookup-plain", "ns a read", Run(TICKWORK, "lookup:plain", M), LEVEL),
    headline(
        "reading many in one call",
        contest("lookup-batch", "lookup:batch", M, faster(2), unit="ns a read", flecs="get ref"),
    ),
    headline(
        "attaching and detaching",
        contest("toggle", "toggle:ref", M, faster(1.2), unit="ns a pair", flecs="can-toggle"),
    ),
    against_entt("toggle-plain", "ns a pair", Run(TICKWORK, "toggle:plain", M), LEVEL),
    without_c(contest("change-table", "change-table:each", M, None, unit="ns a pair")),
    without_c(contest("change-table-batch", "change-table:batch", M, None, unit="ns a pair")),
    against_entt("list-push-pop", "ns a pair", Run(TICKWORK, "list-push-pop", 100 * K)),
    *costly(against_entt("list-memory", "bytes an entity", Run(TICKWORK, "list-memory", M))),
    *filters(50),
    headline("a system over the 1% with a tag", SPARSE),
    SPARSE_SORTED,
    headline("a pass down a tree", without_c(contest("tree", "tree", M, faster(2)))),
    *costly(
        without_c(contest("reparent", "reparent", M, faster(5), unit="ns a move", entt="sort")),
        without_c(contest("reparent-unsorted", "reparent", M, None, unit="ns a move", entt="sort-if-needed")),
    ),
    *(Row(name, "ns an entity", Run(TICKWORK, name, M)) for name in ("transforms-root", "transforms-leaf")),
    headline(
        "the memory of 10 million",
        contest("memory", "memory", 10 * M, Target("at most 34", most=34), unit="bytes an entity"),
        2,
    ),
    against_flecs("small-tables", "small-tables", 5 * K, LEVEL),
    against_flecs("small-shared", "small-shared", 5 * K, LEVEL),
    ecosystem_against_c(100 * K, 1, 2),
    headline("a whole model of 1 million", ecosystem_against_c(M, 1, 2), FIRST_ROUNDS),
    ecosystem_against_c(100 * K, 2, 3.5),
    ecosystem_against_c(M, 2, 3.5),
    against_itself("regions-100k", "ns a creature", in_regions(100 * K), ecosystem(100 * K), "not split", None),
    against_itself("regions-1m", "ns a creature", in_regions(M), ecosystem(M), "not split", None),
    Row("regions-threads-1m", "ns a creature", in_regions(M, 2), (in_regions(M),), faster(1.85), rival_name=ONE_THREAD),
    Row("regions-ranks-1m", "ns a creature", TWO_RANKS, (in_regions(M),), faster(1.7), rival_name="Tickwork, one rank"),
    Row("regions-serial-1m", "% of a tick", in_regions(M), target=Target("under 2%", most=2), member="serial_percent"),
    growth(10 * K),
    Row("growth-100k", "ns a creature", in_regions(100 * K)),
    growth(M),
    *costly(growth(10 * M, 1.25, ticks=32)),
    tick("slowest-tick-1m", "slowest_tick", 1.3),
    tick("slowest-later-tick-1m", "slowest_later_tick", None),
    tick("first-tick-1m", "first_tick", None),
    against_itself("patch-100k", "ns a creature", PATCH, ecosystem(100 * K), "a world that fits", 2),
    *(two_threads(Run(TICKWORK, "frame", entities)) for entities in (100, K, 16 * K, 100 * K, M, 10 * M)),
    two_threads(Run(TICKWORK, "small-tables", 5 * K)),
    *(two_threads(ecosystem(entities, ticks=2 * M // entities)) for entities in (100, K, 10 * K)),
    *(two_threads(ecosystem(entities)) for entities in (100 * K, M)),
    Row(
        "idle-workers",
        "ns of CPU a pause",
        Run(TICKWORK, "idle", M, 2),
        runs(FLECS, "idle", M, threads=2),
        Target("5% of 16 ms", most=0.05 * 16e6),
    ),
    *(snapshot(idiom, 10 * K) for idiom in ("take", "restore")),
    *costly(snapshot("take", M), snapshot("restore", M)),
    *kept_ticks("still-keep", M),
    against_the_first("still-hash", M, "a whole hash"),
    against_the_first("still-keyframe", M, "a whole keyframe"),
    *costly(*kept_ticks("still-lua-keep", 100 * K)),
    against_the_first("still-lua-hash", 100 * K, "a whole hash"),
    Row(
        "rollback-10k", "ns for 8 ticks", Run(TICKWORK, "rollback", 10 * K), (), Target("1/4 frame", most=1e9 / 60 / 4)
    ),
    *costly(
        Row("colony-10k", "ns a frame", Run(TICKWORK, "colony", 10 * K), (), A_FRAME),
        Row("colony-10k-rollback-2t", "ns a frame", Run(TICKWORK, "colony:rollback", 10 * K, 2), (), A_FRAME),
        against_itself("record-100k-2t", "ns a creature", RECORDED, UNRECORDED, "not recording", 1.25),
        inspected("unvisited", 100 * K, 400, 1.03),
        inspected("watched", 100 * K, 400, 1.1),
        inspected("watched", M, 96, 1.1),
        Row(
            "inspector-watched-1m-maps",
            "maps a second",
            inspected("watched", M, 96, 1.1).ours,
            target=Target("at least 5", least=5),
            member="maps_a_second",
        ),
        against_numpy("save", 1),
        against_numpy("load", 3),
    ),
    ten_times("group-sums", 100 * K, "ns a member"),
    replace(against_the_first("group-changes", M, "a rebuild"), unit="ns for 100 changes"),
    waiting_timers("timers-tick"),
    waiting_timers("timers-kept"),
    ten_times("timers-due", 100 * K, "ns a timer"),
    against_fluidflow("pipes-line"),
    against_fluidflow("pipes-grid"),
    Row("pipes-1m", "ns a pipe", Run(TICKWORK, "pipes-lines", M)),
    two_threads(Run(TICKWORK, "pipes-lines", M)),
    Row("pipes-rest-1m", "ns an update", Run(TICKWORK, "pipes-rest", M)),
    *(worst_update(event, shape) for event in ("edit", "reversal") for shape in ("line", "grid")),
    pipe_levels(10 * K),
    pipe_levels(M),
    *(ten_times(f"lattice-{job}", 10 * K, "ns an entity") for job in ("step", "pick", "empty")),
    Row("reload-lua-100k", "ms", Run(TICKWORK, "reload-lua", 100 * K, steps=41), (), Target("a frame", most=16)),
    Row("lua-wolf-sheep-small", "ns a run", Run(TICKWORK, "lua-wolf-sheep", 60)),
    Row("lua-wolf-sheep-large", "ns a run", Run(TICKWORK, "lua-wolf-sheep", K)),
    Row("lua-schelling-small", "ns a run", Run(TICKWORK, "lua-schelling", K)),
    Row("lua-schelling-large", "ns a run", Run(TICKWORK, "lua-schelling", 8 * K)),
    *costly(
        Row("network-sum", "ns an edge", NETWORK_SUM, (CSR_PRODUCT,), LEVEL),
        Row("network-sum-2t", "ns an edge", replace(NETWORK_SUM, threads=2), (CSR_PRODUCT,), faster(1.6)),
        against_itself("network-edit", "ns an edge", NETWORK_EDIT, NETWORK_BUILD, "a rebuild", 0.1),
        *(ten_times(f"network-{job}", 400 * K, "ns an edge") for job in ("sum", "edit", "build")),
    ),
    against_getfield("config-read", faster(15)),
    against_getfield("config-prototype", None),
    *(ten_times(f"destroys-recorded:{module}", K, "ns a destroy") for module in ("pipes", "lua")),
    *(filtered_search(share) for share in ("tenth", "hundredth")),
    *(ten_times(f"search-{share}", 50 * K, "ns a probe") for share in ("tenth", "hundredth")),
    two_threads(Run(PYTHON, "python-search", 100 * K, steps=20)),
    *(ten_times(f"nearest-{shape}", 10 * K, "ns a probe") for shape in ("diagonal", "ring")),
    ten_times("forget-ticks", 3 * K, "ns a kept tick"),
    ten_times("evicting-spawns", 2 * K, "ns a spawn"),
    ten_times("log-hashes", 10 * K, "ns for 2 ticks"),
    against_itself(
        "cost-extend", "ns a row", Run(TICKWORK, "extend-wide", M), Run(TICKWORK, "extend-narrow", M), "2 columns", 1.5
    ),
    *(ten_times(workload, 100 * K, "bytes", "held") for workload in ("layouts", "notes", "symbols")),
    ten_times("symbols", 100 * K, "bytes", "saved"),
    *costly(
        against_luaecs("lua-move", "select", faster(3)),
        against_luaecs("lua-move-each", "each", faster(3)),
        against_luaecs("lua-move-columns", "columns", faster(100)),
    ),
    python_move("python-move", "plain"),
    python_move("python-move-buffer", "buffer"),
    python_churn("python-churn", "mask take", faster(3)),
    python_churn("python-churn-mask", "mask", faster(3)),
    python_churn("python-churn-overwrite", "overwrite", None),
    life_against_numpy("evolve"),
    life_against_numpy("sums"),
    per_cell("python-life-growth", life("sums", 4096**2)),
    per_cell("python-distances-growth", Run(PYTHON, "python-distances", M, steps=3)),
    python_stages("enum", 1.2),
    python_stages("symbol", None),
    *costly(parquet_load(10 * M)),
    Row("python-find", "ns a row", Run(PYTHON, "python-find", M), (Run(ARRAYS, "python-find", M),)),
    python_variates("python-gamma"),
    python_variates("python-poisson"),
    branching("rule-branching", 1, BRANCHING_IN_NUMPY, "a NumPy system", faster(3)),
    branching("rule-branching-2t", 2, BRANCHING_IN_NUMPY, "a NumPy system", faster(5)),
    branching("rule-branching-against-c", 1, BRANCHING_IN_C, "a C system", within(1.5, "C")),
    *costly(
        Row("rule-second-start", "ms", Run(PYTHON, "rule-second-start", 100), (), Target("1 s", most=1000)),
        sweep("sweep-short", 600, Target("a tenth outside the model", factor=1 / 0.9)),
        sweep("sweep-shortest", 100, None),
        classic("abm-wolf-sheep-small", LEVEL, 101, 5),
        headline("wolves and sheep, in Python", classic("abm-wolf-sheep-large", faster(2), 21, 1)),
        classic("abm-flocking-small", LEVEL, 51, 1),
        headline("flocking, in Python", classic("abm-flocking-large", LEVEL, 21, 1)),
        classic("abm-schelling-small", LEVEL, 101, 5),
        headline("Schelling's town, in Python", classic("abm-schelling-large", faster(2), 21, 1)),
        Row("abm-seir", "ms a day", SEIR, (SEIR_BY_DRAWS, SEIR_BY_GAPS), faster(3), (SEIR_IN_NUMBA,)),
        Row("abm-seir-2t", "ms a day", replace(SEIR, threads=2), (SEIR_IN_NUMBA,), faster(1.5)),
    ),
    hundredfold("wolf-sheep"),
    without_c(hundredfold("flocking")),
    hundredfold("schelling"),
)
