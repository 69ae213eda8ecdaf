"""The rows of the benchmark: what each one runs, and its target. A new row is one more entry of ROWS."""

from dataclasses import dataclass, replace

# A program is bench_<name>, except for OUTSIDE, which BENCH_ECOSYSTEM_PEER names.
TICKWORK, FLECS, ENTT, BARE, NUMPY, OUTSIDE = "tickwork", "flecs", "entt", "bare", "numpy", "outside"
COLUMN_OF = {TICKWORK: "Tickwork", FLECS: "flecs", ENTT: "EnTT", BARE: "plain C", OUTSIDE: "plain C", NUMPY: "NumPy"}
LUA, LUAECS = "lua", "luaecs"
COLUMN_OF |= {LUA: "Tickwork", LUAECS: "luaecs"}
FLUIDFLOW = "fluidflow"
COLUMN_OF |= {FLUIDFLOW: "fluidflow"}
PYTHON, ARRAYS, MESA = "python", "arrays", "mesa"
COLUMN_OF |= {PYTHON: "Tickwork", ARRAYS: "NumPy", MESA: "Mesa"}
INSPECTOR = "inspector"
COLUMN_OF |= {INSPECTOR: "Tickwork"}
# The statistics in which each must agree with Mesa.
MESA_MODELS = {"python-wolf-sheep": ("sheep", "wolves", "grass"), "python-flocking": ("neighbours", "aligned")}
K, M = 1000, 1000000
TICKS = 64  # of the ecosystem


@dataclass(frozen=True)
class Run:
    """One process. Rows that name the same run share its measurements."""

    program: str
    workload: str  # "name" or "name:idiom"
    entities: int
    threads: int = 1
    rounds: int = 0  # 0 leaves it to the harness

    @property
    def question(self) -> tuple[str, int, int]:
        """Runs with the same question must give the same answer."""
        return self.workload.partition(":")[0], self.entities, self.rounds


@dataclass(frozen=True)
class Target:
    """Tickwork's figure may be `factor` times that of the best rival, or without a factor, `most`."""

    text: str
    factor: float | None = None
    most: float | None = None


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

    @property
    def runs(self) -> tuple[Run, ...]:
        return (self.ours, *self.rivals, *self.beside)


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


def ecosystem_against_c(entities: int, threads: int, times: float) -> Row:
    name = f"ecosystem-{size_name(entities)}" + ("-2t" if threads > 1 else "")
    peer = replace(ecosystem(entities), program=OUTSIDE)
    return Row(name, "ns a creature", ecosystem(entities, threads), (peer,), faster(times))


def against_itself(name: str, unit: str, ours: Run, other: Run, called: str, times: float | None) -> Row:
    target = within(times, called) if times else None
    return Row(name, unit, ours, (other,), target, rival_name=f"Tickwork, {called}")


def growth(entities: int, times: float | None = None) -> Row:
    name = f"growth-{size_name(entities)}"
    return against_itself(name, "ns a creature", ecosystem(entities), ecosystem(100 * K), "100k", times)


def tick(name: str, member: str, times: float | None) -> Row:
    row = against_itself(name, "ns a tick", ecosystem(M), ecosystem(M), "the median tick", times)
    return replace(row, member=member, rival_member="median_tick")


def two_threads(one: Run) -> Row:
    name = f"threads-{one.workload}-{size_name(one.entities)}"
    return against_itself(name, "ns an entity", replace(one, threads=2), one, "one thread", 1.05)


def snapshot(idiom: str, entities: int) -> Row:
    ours, memcpy = runs(TICKWORK, "snapshot", entities, f"{idiom} memcpy")
    name = f"snapshot-{idiom}-{size_name(entities)}"
    return Row(name, "ns a copy", ours, (memcpy,), within(2, "memcpy"), rival_name="memcpy")


def against_numpy(workload: str) -> Row:
    ours = Run(TICKWORK, workload, M, rounds=3)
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


def against_mesa(workload: str, ticks: int) -> Row:
    ours = Run(PYTHON, workload, 10 * K, rounds=ticks)
    return Row(f"{workload}-10k", "ns an agent", ours, (replace(ours, program=MESA),), faster(50))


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
    alone = Run(INSPECTOR, "ecosystem", entities, threads=2, rounds=ticks)
    ours = replace(alone, workload=f"ecosystem:{idiom}")
    return against_itself(
        f"inspector-{idiom}-{size_name(entities)}", "ns a creature", ours, alone, "no inspector", times
    )


def ten_times(workload: str, n: int, unit: str, member: str = "figure") -> Row:
    """At ten times the size, against itself. A cost that grew as the square would be ten times as much for each."""
    name = f"cost-{workload.replace(':', '-')}" + ("" if member == "figure" else f"-{member}")
    times = 2.5 if member == "figure" else 1.25
    row = against_itself(name, unit, Run(TICKWORK, workload, 10 * n), Run(TICKWORK, workload, n), "a tenth", times)
    return replace(row, member=member, rival_member=member)


LEVEL = Target("level", factor=1)
PATCH = replace(ecosystem(100 * K), workload="ecosystem-patch")
# The half that is timed has one keyframe, as any 600 ticks do.
UNRECORDED = ecosystem(100 * K, threads=2, ticks=1200)
RECORDED = replace(UNRECORDED, workload="ecosystem:recorded")

ROWS: tuple[Row, ...] = (
    move(16 * K),
    move(M),
    move(10 * M),
    Row("move-100m", "ns an entity", Run(TICKWORK, "move", 100 * M), runs(BARE, "move", 100 * M)),
    Row("move-1m-against-structs", "ns an entity", Run(TICKWORK, "move", M), runs(BARE, "move", M, "structs")),
    contest("frame-1m", "frame", M, faster(1.5)),
    contest("frame-10m", "frame", 10 * M, faster(1.5)),
    against_flecs("frame-1m-2t", "frame", M, faster(1.5), threads=2),
    against_flecs("frame-10m-2t", "frame", 10 * M, faster(1.5), threads=2),
    contest("spawn", "spawn", M, faster(2)),
    replace(contest("spawn-bulk", "spawn-bulk", M, faster(3)), beside=()),
    contest("destroy", "destroy:batch", M, faster(2), entt="range each"),
    contest("destroy-each", "destroy:each", M, None, entt="each"),
    contest("churn", "churn", M, faster(5), unit="ns a replacement"),
    contest("lookup", "lookup:each", M, LEVEL, unit="ns a read", flecs="get ref"),
    contest("lookup-batch", "lookup:batch", M, faster(2), unit="ns a read", flecs="get ref"),
    contest("toggle", "toggle", M, faster(1.5), unit="ns a pair", flecs="can-toggle"),
    contest("destroy-reused", "destroy:batch-reused", M, faster(2), entt="range each"),
    contest("lookup-reused", "lookup:each-reused", M, LEVEL, unit="ns a read", flecs="get ref"),
    contest("lookup-batch-reused", "lookup:batch-reused", M, faster(2), unit="ns a read", flecs="get ref"),
    contest("toggle-reused", "toggle:reused", M, faster(1.5), unit="ns a pair", flecs="can-toggle"),
    *filters(50),
    *filters(1),
    replace(contest("tree", "tree", M, faster(2)), beside=()),
    replace(contest("reparent", "reparent", M, faster(5), unit="ns a move", entt="sort"), beside=()),
    replace(contest("reparent-unsorted", "reparent", M, None, unit="ns a move", entt="sort-if-needed"), beside=()),
    *(Row(name, "ns an entity", Run(TICKWORK, name, M)) for name in ("transforms-root", "transforms-leaf")),
    contest("memory", "memory", 10 * M, Target("at most 30", most=30), unit="bytes an entity"),
    against_flecs("small-tables", "small-tables", 5 * K, LEVEL),
    against_flecs("small-shared", "small-shared", 5 * K, LEVEL),
    ecosystem_against_c(100 * K, 1, 2),
    ecosystem_against_c(M, 1, 2),
    ecosystem_against_c(100 * K, 2, 3.5),
    ecosystem_against_c(M, 2, 3.5),
    growth(10 * K),
    Row("growth-100k", "ns a creature", ecosystem(100 * K)),
    growth(M),
    growth(10 * M, 1.5),
    tick("slowest-tick-1m", "slowest_tick", 2),
    tick("first-tick-1m", "first_tick", None),
    against_itself("patch-100k", "ns a creature", PATCH, ecosystem(100 * K), "a world that fits", 2),
    *(two_threads(Run(TICKWORK, "frame", entities)) for entities in (100, K, 16 * K, 100 * K, M, 10 * M)),
    two_threads(Run(TICKWORK, "small-tables", 5 * K)),
    *(two_threads(ecosystem(entities, ticks=2 * M // entities)) for entities in (100, K, 10 * K)),
    *(two_threads(ecosystem(entities)) for entities in (100 * K, M)),
    Row(
        "idle-workers",
        "CPU ns a pause",
        Run(TICKWORK, "idle", M, 2),
        runs(FLECS, "idle", M, threads=2),
        Target("5% of 16 ms", most=0.05 * 16e6),
    ),
    *(snapshot(idiom, entities) for entities in (10 * K, M) for idiom in ("take", "restore")),
    Row(
        "rollback-10k", "ns for 8 ticks", Run(TICKWORK, "rollback", 10 * K), (), Target("1/4 frame", most=1e9 / 60 / 4)
    ),
    against_itself("record-100k-2t", "ns a creature", RECORDED, UNRECORDED, "not recording", 1.25),
    inspected("unvisited", 100 * K, 800, 1.03),
    inspected("watched", 100 * K, 800, 1.1),
    inspected("watched", M, 160, 1.1),
    against_numpy("save"),
    against_numpy("load"),
    against_fluidflow("pipes-line"),
    against_fluidflow("pipes-grid"),
    Row("pipes-1m", "ns a pipe", Run(TICKWORK, "pipes-lines", M)),
    two_threads(Run(TICKWORK, "pipes-lines", M)),
    Row("pipes-rest-1m", "ns an update", Run(TICKWORK, "pipes-rest", M)),
    *(worst_update(event, shape) for event in ("edit", "reversal") for shape in ("line", "grid")),
    pipe_levels(10 * K),
    pipe_levels(M),
    against_getfield("config-read", faster(15)),
    against_getfield("config-prototype", None),
    *(ten_times(f"destroys-recorded:{module}", K, "ns a destroy") for module in ("pipes", "lua")),
    *(ten_times(f"nearest-{shape}", 10 * K, "ns a probe") for shape in ("diagonal", "ring")),
    ten_times("forget-ticks", 3 * K, "ns a kept tick"),
    ten_times("evicting-spawns", 2 * K, "ns a spawn"),
    ten_times("log-hashes", 10 * K, "ns for 2 ticks"),
    *(ten_times(workload, 100 * K, "bytes", "held") for workload in ("layouts", "notes", "symbols")),
    ten_times("symbols", 100 * K, "bytes", "saved"),
    against_luaecs("lua-move", "select", faster(3)),
    against_luaecs("lua-move-each", "each", faster(3)),
    against_luaecs("lua-move-columns", "columns", faster(100)),
    python_move("python-move", "plain"),
    python_move("python-move-buffer", "buffer"),
    python_churn("python-churn", "mask take", faster(3)),
    python_churn("python-churn-mask", "mask", faster(3)),
    python_churn("python-churn-overwrite", "overwrite", None),
    against_mesa("python-wolf-sheep", 6),
    against_mesa("python-flocking", 6),
)
