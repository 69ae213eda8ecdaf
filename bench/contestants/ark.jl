# The Ark.jl contestant: the model files of the ABM framework comparison, at COMPARISON, run as its own scripts run them.
# CMake wraps this in a package, so that Julia compiles it once and not in every process. python_classic.py has the same
# sizes and statistics.
using Ark, Random, Statistics

module WolfSheep
include(joinpath(parentmodule(@__MODULE__).COMPARISON, "WolfSheep/Ark/WolfSheep.jl"))
end
module Flocking
include(joinpath(parentmodule(@__MODULE__).COMPARISON, "Flocking/Ark/Flocking.jl"))
end
module Schelling
include(joinpath(parentmodule(@__MODULE__).COMPARISON, "Schelling/Ark/Schelling.jl"))
end

const WATCHED_BIRDS = 2000

side_for(agents, usual_agents, usual_side) = round(Int, usual_side * sqrt(agents / usual_agents))
column(world, component) = [value for (_, values) in Query(world, (component,)) for value in values]

# Each model gives the milliseconds of one run, and its statistics.

function wolf_sheep(rng, agents, large)
    side = large ? side_for(agents, 1500, 100) : side_for(agents, 100, 25)
    wolves = large ? agents ÷ 3 : agents * 2 ÷ 5
    regrowth, lambs, cubs = large ? (10, 0.4, 0.2) : (20, 0.2, 0.1)
    seconds = @elapsed begin
        world = WolfSheep.wolfsheep_model(rng, agents - wolves, wolves, (side, side), regrowth, lambs, cubs)
        WolfSheep.step!(world, rng, 100)
    end
    return 1000seconds, (animals = length(column(world, WolfSheep.Energy)),)
end

function flocking(rng, agents, large)
    side = Float64(large ? side_for(agents, 400, 150) : side_for(agents, 200, 100))
    sight = large ? 15.0 : 5.0
    seconds = @elapsed begin
        world = Flocking.flocking_model(rng, (side, side), agents, sight)
        Flocking.step!(world, rng, 100)
    end
    places, headings = column(world, Flocking.Position), column(world, Flocking.Velocity)
    watched, seen, alike = min(agents, WATCHED_BIRDS), 0, 0
    for bird in 1:watched, other in 1:agents
        way = abs.(places[other].p - places[bird].p)
        if other != bird && sum(abs2, min.(way, side .- way)) <= sight^2
            seen += 1
            alike += sum(headings[other].v .* headings[bird].v) > 0
        end
    end
    return 1000seconds, (neighbours = seen / watched, aligned = alike / max(seen, 1))
end

function schelling(rng, agents, large)
    side = large ? side_for(agents, 8000, 100) : side_for(agents, 1000, 40)
    wanted, radius = large ? (8, 2) : (3, 1)
    seconds = @elapsed begin
        world = Schelling.schelling_model(rng, agents, (side, side), wanted, radius)
        Schelling.step!(world, rng, 20)
    end
    town = zeros(Int8, side, side)
    for (house, group) in zip(column(world, Schelling.Position), column(world, Schelling.Group))
        town[house.x, house.y] = group.id
    end
    left, right = town[1:end-1, :], town[2:end, :]
    return 1000seconds, (alike = count(left .== right .!= 0) / count(left .* right .!= 0),)
end

const MODELS = Dict("wolf-sheep" => wolf_sheep, "flocking" => flocking, "schelling" => schelling)

function measure(model, agents, large, seeds)
    model(Xoshiro(0), 100, large) # a warm-up
    GC.gc()
    runs = [model(Xoshiro(seed), agents, large) for seed in 1:seeds]
    means = ["\"$name\": $(mean(run[2][name] for run in runs))" for name in keys(runs[1][2])]
    return "{\"figure\": $(sort(first.(runs))[seeds÷2+1]), $(join(means, ", "))}"
end

function main(arguments)
    workload = match(r"^abm-(wolf-sheep|flocking|schelling)-(small|large)$", get(arguments, 1, ""))
    numbers = [something(tryparse(Int, text), 0) for text in arguments[2:end]]
    if workload === nothing || length(numbers) != 3 || minimum(numbers) < 1 || numbers[2] != 1
        println(stderr, "usage: bench_ark abm-{wolf-sheep,flocking,schelling}-{small,large} AGENTS 1 SEEDS")
        exit(2)
    end
    println(measure(MODELS[workload[1]], numbers[1], workload[2] == "large", numbers[3]))
end

foreach(model -> measure(model, 100, false, 1), values(MODELS))
precompile(main, (Vector{String},))
