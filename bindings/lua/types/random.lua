---@meta
-- Distributions, shuffles and samples. docs/concepts/random.md has the rules.
-- luacheck: no unused

---By default the batch's rows. A count, or a column of entities or keys, gives a column; an entity, one value.
---@alias tw.Who tw.Column|tw.Entity|tw.Row|integer

---@alias tw.Parameter number|tw.Column|number[]

---@class tw.Batch
local Batch = {}

---@class tw.World
local World = {}

---Integers from `low` to `high`, both included.
---@param low tw.Parameter
---@param high tw.Parameter
---@param who? tw.Who
---@param draw? integer
---@return tw.Column|integer
function Batch:random_integer(low, high, who, draw) end

---Normal numbers.
---@param mean tw.Parameter
---@param sd tw.Parameter
---@param who? tw.Who
---@param draw? integer
---@return tw.Column|number
function Batch:random_normal(mean, sd, who, draw) end

---e to the power of normal numbers.
---@param mu tw.Parameter
---@param sigma tw.Parameter
---@param who? tw.Who
---@param draw? integer
---@return tw.Column|number
function Batch:random_lognormal(mu, sigma, who, draw) end

---Exponential numbers.
---@param mean tw.Parameter
---@param who? tw.Who
---@param draw? integer
---@return tw.Column|number
function Batch:random_exponential(mean, who, draw) end

---Gamma numbers, whose mean is shape * scale.
---@param shape tw.Parameter
---@param scale tw.Parameter
---@param who? tw.Who
---@param draw? integer
---@return tw.Column|number
function Batch:random_gamma(shape, scale, who, draw) end

---Beta numbers.
---@param alpha tw.Parameter
---@param beta tw.Parameter
---@param who? tw.Who
---@param draw? integer
---@return tw.Column|number
function Batch:random_beta(alpha, beta, who, draw) end

---Poisson counts.
---@param mean tw.Parameter
---@param who? tw.Who
---@param draw? integer
---@return tw.Column|integer
function Batch:random_poisson(mean, who, draw) end

---Binomial counts.
---@param trials tw.Parameter
---@param chance tw.Parameter
---@param who? tw.Who
---@param draw? integer
---@return tw.Column|integer
function Batch:random_binomial(trials, chance, who, draw) end

---Places among the weights, from 1, in proportion to them. A column in the list has a weight for each row.
---@param weights (number|tw.Column)[]|tw.Column
---@param who? tw.Who
---@param draw? integer
---@return tw.Column|integer
function Batch:random_choice(weights, who, draw) end

---A copy in a random order.
---@param population any[]|tw.Column|integer a number n stands for the column 1 to n
---@param key? tw.Entity|tw.Row|integer
---@param draw? integer
---@return any[]|tw.Column
function Batch:random_shuffle(population, key, draw) end

---`count` of them, none twice, in a random order.
---@param population any[]|tw.Column|integer a number n stands for the column 1 to n
---@param count integer
---@param key? tw.Entity|tw.Row|integer
---@param draw? integer
---@return any[]|tw.Column
function Batch:random_sample(population, count, key, draw) end

---For each parent, a key to put in a newborn's `random_key` field.
---@param who? tw.Who
---@param draw? integer
---@return tw.Column|integer
function Batch:child_keys(who, draw) end

---Integers from `low` to `high`, both included.
---@param low tw.Parameter
---@param high tw.Parameter
---@param who? integer|tw.Entity a count gives a column; an entity, or nothing, gives one value
---@param draw? integer
---@return tw.Column|integer
function World:random_integer(low, high, who, draw) end

---Normal numbers.
---@param mean tw.Parameter
---@param sd tw.Parameter
---@param who? integer|tw.Entity a count gives a column; an entity, or nothing, gives one value
---@param draw? integer
---@return tw.Column|number
function World:random_normal(mean, sd, who, draw) end

---e to the power of normal numbers.
---@param mu tw.Parameter
---@param sigma tw.Parameter
---@param who? integer|tw.Entity a count gives a column; an entity, or nothing, gives one value
---@param draw? integer
---@return tw.Column|number
function World:random_lognormal(mu, sigma, who, draw) end

---Exponential numbers.
---@param mean tw.Parameter
---@param who? integer|tw.Entity a count gives a column; an entity, or nothing, gives one value
---@param draw? integer
---@return tw.Column|number
function World:random_exponential(mean, who, draw) end

---Gamma numbers, whose mean is shape * scale.
---@param shape tw.Parameter
---@param scale tw.Parameter
---@param who? integer|tw.Entity a count gives a column; an entity, or nothing, gives one value
---@param draw? integer
---@return tw.Column|number
function World:random_gamma(shape, scale, who, draw) end

---Beta numbers.
---@param alpha tw.Parameter
---@param beta tw.Parameter
---@param who? integer|tw.Entity a count gives a column; an entity, or nothing, gives one value
---@param draw? integer
---@return tw.Column|number
function World:random_beta(alpha, beta, who, draw) end

---Poisson counts.
---@param mean tw.Parameter
---@param who? integer|tw.Entity a count gives a column; an entity, or nothing, gives one value
---@param draw? integer
---@return tw.Column|integer
function World:random_poisson(mean, who, draw) end

---Binomial counts.
---@param trials tw.Parameter
---@param chance tw.Parameter
---@param who? integer|tw.Entity a count gives a column; an entity, or nothing, gives one value
---@param draw? integer
---@return tw.Column|integer
function World:random_binomial(trials, chance, who, draw) end

---Places among the weights, from 1, in proportion to them. A column in the list has a weight for each row.
---@param weights (number|tw.Column)[]|tw.Column
---@param who? integer|tw.Entity a count gives a column; an entity, or nothing, gives one value
---@param draw? integer
---@return tw.Column|integer
function World:random_choice(weights, who, draw) end

---A copy in a random order.
---@param population any[]|tw.Column|integer a number n stands for the column 1 to n
---@param key? tw.Entity|tw.Row|integer
---@param draw? integer
---@return any[]|tw.Column
function World:random_shuffle(population, key, draw) end

---`count` of them, none twice, in a random order.
---@param population any[]|tw.Column|integer a number n stands for the column 1 to n
---@param count integer
---@param key? tw.Entity|tw.Row|integer
---@param draw? integer
---@return any[]|tw.Column
function World:random_sample(population, count, key, draw) end

---For each parent, a key to put in a newborn's `random_key` field.
---@param who? integer|tw.Entity a count gives a column; an entity, or nothing, gives one value
---@param draw? integer
---@return tw.Column|integer
function World:child_keys(who, draw) end
